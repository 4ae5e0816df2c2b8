# perl validate.pl SCHEMA FILE...: prints what is wrong with each file, and fails if anything is.
use strict;
use warnings;
use B;
use JSON::Validator::Schema::Draft7;
use Mojo::File qw(path);
use Mojo::JSON qw(decode_json);

# Asking whether the schema itself is valid would download the meta-schema, so nothing here does.
my $schema = JSON::Validator::Schema::Draft7->new(decode_json(path(shift)->slurp));
$schema->coerce({});

# The validator takes a whole number over 1e15 for a string, unless Perl holds it as an integer.
sub settle_numbers {
    for (@_) {
        if    (ref eq 'HASH')                            { settle_numbers(values %$_) }
        elsif (ref eq 'ARRAY')                           { settle_numbers(@$_) }
        elsif (B::svref_2object(\$_)->FLAGS & B::SVp_NOK) { $_ = 0 + $_ }
    }
    return $_[0];
}

my $faults = 0;
for my $file (@ARGV) {
    for my $error ($schema->validate(settle_numbers(decode_json(path($file)->slurp)))) {
        print "$file: $error\n";
        $faults++;
    }
}
exit($faults > 0);
