# perl validate.pl SCHEMA FILE...: prints what is wrong with each file, and fails if anything is.
use strict;
use warnings;
use JSON::Validator::Schema::Draft7;
use Mojo::File qw(path);
use Mojo::JSON qw(decode_json);

# Asking whether the schema itself is valid would download the meta-schema, so nothing here does.
my $schema = JSON::Validator::Schema::Draft7->new(decode_json(path(shift)->slurp));
$schema->coerce({});

my $faults = 0;
for my $file (@ARGV) {
    for my $error ($schema->validate(decode_json(path($file)->slurp))) {
        print "$file: $error\n";
        $faults++;
    }
}
exit($faults > 0);
