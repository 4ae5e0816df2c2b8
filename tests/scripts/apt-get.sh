# The mock of apt-get. It installs a command of the package's name, or downloads from $ARCHIVE.
# shellcheck shell=bash
set -eu
echo "apt-get talks on stdout"
[[ " $* " == *" install "* ]] || exit 100

cache=
for word in "$@"; do
    case $word in
    Dir::Cache=*) cache=${word#*=} ;;
    "${UNAVAILABLE:-}") exit 100 ;;
    widget | plotter | tester)
        if [[ " $* " == *" --download-only "* ]]; then
            cp "$ARCHIVE/$word.deb" "$cache/archives"
        else
            ln -s /bin/true "$MOCKS/$word"
        fi
        ;;
    esac
done
