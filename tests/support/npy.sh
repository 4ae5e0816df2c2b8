# Writes and reads small .npy files without the program's own code.
# shellcheck shell=bash

# npy FILE TYPE SHAPE VALUE...: TYPE as NumPy writes it ('<f4'), SHAPE as '2, 3'. The values of an
# f2 are its bits. VERSION and FORTRAN in the environment change the header.
npy() {
    perl -e '
        my ($file, $type, $shape, @values) = @ARGV;
        my %codes = (f2 => "S", f4 => "f", f8 => "d", i4 => "l", i8 => "q", u1 => "C", c8 => "d",
                     u2 => "S", i2 => "s", V2 => "S", i1 => "c", b1 => "C");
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
        my %codes = (f2 => "S", f4 => "f", f8 => "d", u1 => "C", i1 => "c", i2 => "s", b1 => "C");
        my @values = unpack $codes{substr $type, 1} . "*", substr $_, 10 + length $header;
        print join(" ", $type, "($shape)", @values), "\n";
    ' "$1"
}

# npy_is FILE TEXT
npy_is() { [ "$(npy_text "$1")" = "$2" ] || fail "$1 is $(npy_text "$1"), not $2"; }

# npz FILE MEMBER.npy...: as numpy.savez_compressed writes it; STORED=1 as numpy.savez does.
npz() {
    perl -MIO::Compress::Zip=zip -e 'my $file = shift;
        zip [@ARGV] => $file, Zip64 => 1, Method => $ENV{STORED} ? 0 : 8 or die' -- "$@"
}

# safetensors FILE HEADER CODE VALUE...: CODE is the values' letter for Perl's pack.
safetensors() {
    perl -e 'my ($header, $code, @values) = @ARGV; print pack("Q</a ($code)*", $header, @values)' -- "${@:2}" >"$1"
}

# zeros FILE TYPE SHAPE: a sparse .npy file.
zeros() {
    local extents=${3%,}
    npy "$@" && truncate -s "+$((${extents//,/*} * ${2:2}))" "$1"
}

# too_large ARGUMENTS...: with 15 GiB, kernproof exits 3 for lack of room within a second of CPU time.
too_large() {
    (ulimit -v $((15 << 20)) -t 1 && exits 3 kernproof "$@")
    has stderr "has room for"
}
