# shellcheck shell=bash
# CPack gives one archive that runs anywhere, and a .deb for each component.
# shellcheck source=tests/install/route.sh
source "$(dirname "$0")/route.sh"

cpack --config "$BUILD/CPackConfig.cmake" -B "$scratch" -G TGZ
mkdir archive
tar -xzf graft-*.tar.gz -C archive --strip-components=1
expect_in "$(env -i archive/bin/graft config --backends native,reference)" "$scratch/archive/"
[[ -f archive/$LIBDIR/cmake/graft/graft-config.cmake ]] || fail "the archive has no SDK"

if ! command -v dpkg-shlibdeps >/dev/null; then
  echo "Skipped: a .deb needs dpkg-dev."
  exit 77
fi
cpack --config "$BUILD/CPackConfig.cmake" -B "$scratch" -G DEB
expect_in "$(dpkg-deb --field graft_*.deb Depends)" libboost-program-options
expect_in "$(dpkg-deb --field graft_*.deb Depends)" "libstdc++6 (>= 16)"
expect_not_in "$(dpkg-deb --field graft_*.deb Depends)" "graft ("
for package in graft-dev_*.deb graft-plugin-reference_*.deb; do
  expect_in "$(dpkg-deb --field "$package" Depends)" "graft (= "
done

# The runtime works alone, and each other package adds only its own part.
dpkg-deb --extract graft_*.deb root
plugins=$(env -i root/usr/bin/graft plugins)
expect_in "$plugins" "file: $scratch/root/usr/$LIBDIR/graft/graft-native.so"
expect_not_in "$plugins" reference
[[ ! -e root/usr/include ]] || fail "the runtime holds headers"
dpkg-deb --extract graft-plugin-reference_*.deb root
env -i root/usr/bin/graft config --backends reference
dpkg-deb --extract graft-dev_*.deb root
cp -r "$SOURCE/examples/first_operation" app
build_against "$scratch/root/usr" app
expect_first_operation app/build/first-operation
