# With neither root nor sudo, packages are unpacked under build/, and what they hold can be used.
# shellcheck shell=bash
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
type -P dpkg-deb >/dev/null || skip "no dpkg-deb"
[ -x /usr/bin/gcc ] || skip "the mock packages have no compiler, and nor has the system"
# shellcheck source=tests/scripts/mock.sh
. "$SOURCE/tests/scripts/mock.sh"

# Each package has a header, a library behind an absolute link, and a program that needs the library.
mkdir "$ARCHIVE"
for name in widget plotter tester; do
    libraries=/usr/lib/$(cc -print-multiarch)
    mkdir -p "$name"/{DEBIAN,usr/bin,usr/include} "$name$libraries"
    chmod 755 "$name/DEBIAN"
    printf 'Package: %s\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: mock\n' \
        "$name" >"$name/DEBIAN/control"
    echo "int $name(void);" >"$name/usr/include/$name.h"
    cc -shared -fPIC -x c - -Wl,-soname,"lib$name.so.1" -o "$name$libraries/lib$name.so.1" \
        <<<"int $name(void) { return 42; }"
    ln -s "$libraries/lib$name.so.1" "$name$libraries/lib$name.so"
    cc -x c - -x none "$name$libraries/lib$name.so.1" -o "$name/usr/bin/$name" \
        <<<"int $name(void); int main(void) { return $name() != 42; }"
    [ $name != tester ] || install -D /dev/stdin $name/usr/share/perl5/Tester.pm <<<'1;'
    dpkg-deb -Zgzip --build "$name" "$ARCHIVE/$name.deb" >/dev/null 2>&1
done

new_machine 1000
mock sudo 'exit 1'
echo 'run widget header widget.h' >>"$PROJECT/scripts/packages"
cat >"$PROJECT/program" <<'END'
#!/bin/bash
widget && plotter && cc -x c - -lwidget -o linked <<<'#include <stdio.h>
#include <widget.h>
int main(void) { printf("widget says %d", widget()); }'
END
exits 0 script run
has stderr "unpacking under build/packages"
lacks "$CALLS" "sudo env"
exits 0 ./linked
has stdout "widget says 42"

# More packages join those that are there.
echo 'test tester perl Tester' >>"$PROJECT/scripts/packages"
exits 0 script test -R good
: >"$CALLS"
exits 0 script run
lacks "$CALLS" apt-get
