# Writes and reads small .npy files without the program's own code.
# shellcheck shell=bash

# npy FILE TYPE SHAPE VALUE...: TYPE as NumPy writes it ('<f4'), SHAPE as '2, 3'. The values of an
# f2 are its bits. VERSION and FORTRAN in the environment change the header.
npy() {
    perl -e '
        my ($file, $type, $shape, @values) = @ARGV;
        my %codes = (f2 => "S", f4 => "f", f8 => "d", i4 => "l", i8 => "q", u1 => "C", c8 => "d");
        my ($order, $name) = $type =~ /(.)(..)/;
        my $code = $codes{$name} . ($order eq "|" ? "" : $order);
        my $version = $ENV{VERSION} // 1;
        my $header = "{\x27descr\x27: \x27$type\x27, \x27fortran_order\x27: "
            . ($ENV{FORTRAN} // "False") . ", \x27shape\x27: ($shape), }\n";
        open my $out, ">:raw", $file or die;
        print $out "\x93NUMPY", pack($version == 1 ? "CCv" : "CCV", $version, 0, length $header),
            $header, pack("($code)*", @values);
    ' -- "$@"
}

# npy_text FILE: "TYPE SHAPE VALUE...", for a version 1 file.
npy_text() {
    perl -0777 -ne '
        my $header = unpack "x8 v/a", $_;
        my ($type, $shape) = $header =~ /descr.: .(...).*\((.*)\)/;
        my %codes = (f2 => "S", f4 => "f", f8 => "d", u1 => "C");
        my @values = unpack $codes{substr $type, 1} . "*", substr $_, 10 + length $header;
        print join(" ", $type, "($shape)", @values), "\n";
    ' "$1"
}

# npy_is FILE TEXT
npy_is() { [ "$(npy_text "$1")" = "$2" ] || fail "$1 is $(npy_text "$1"), not $2"; }
