#!/usr/bin/env bash
# Writes the release files for each OS/ARCH argument to $DIST. `make dist` runs it.
# It needs Go, GNU tar, dpkg-deb and zip.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022
shopt -s nullglob

go=${GO:-go}
version=${VERSION:-$(git describe --tags --match 'v[0-9]*' 2>/dev/null ||
	echo "0.0.0-$(git rev-list --count HEAD)-g$(git rev-parse --short HEAD)")}
version=${version#v}
if ! [[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]*[0-9A-Za-z])?$ ]]; then
	echo "the version must be such as VERSION=1.2.0 or 1.2.0-rc1, not \"$version\"" >&2
	exit 2
fi
# To dpkg, 1.2.0~rc1 comes before 1.2.0, and 1.2.0+5.gabc, five commits on, after it.
deb_version=$(sed -E 's/-([0-9]+)-g/+\1.g/; s/-/~/g' <<<"$version")
export CGO_ENABLED=0 GOARM=7 SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/out"

# build FOLDER PROGRAM...
build() {
	$go build -trimpath -ldflags "-s -w -X github.com/edgerule/edgerule/internal/support/cli.version=$version" -o "$1/" "${@:2}"
}

# manual FOLDER
manual() {
	mkdir -p "$1/firmware-config/home-assistant"
	cp -R LICENSE ./*.md docs examples "$1"
	cp -R firmware-config/{profiles,edgeruled.service,serial.conf,mosquitto.acl} "$1/firmware-config"
	cp firmware-config/home-assistant/*.yaml "$1/firmware-config/home-assistant"
}

# tarball FILE FOLDER, both in $work
tarball() {
	tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" -czf "$work/out/$1" "$2"
}

# deb ARCH FOLDER, which holds the programs
deb() {
	local arch=${1/#armv7/armhf} root=$work/deb-$1 program
	for program in edgerule edgeruled; do
		install -D "$2/$program" "$root/usr/bin/$program"
		install -D -m 644 "$work/completions/$program.bash" "$root/usr/share/bash-completion/completions/$program"
		install -D -m 644 "$work/completions/$program.zsh" "$root/usr/share/zsh/vendor-completions/_$program"
		install -D -m 644 "$work/completions/$program.fish" "$root/usr/share/fish/vendor_completions.d/$program.fish"
	done
	install -D -m 644 firmware-config/edgeruled.service "$root/usr/lib/systemd/system/edgeruled.service"
	install -D -m 644 firmware-config/profiles/plain.toml "$root/etc/edgerule/edgeruled.toml"
	manual "$root/usr/share/doc/edgerule"
	mv "$root"/usr/share/doc/edgerule/{LICENSE,copyright}
	install -D -t "$root/DEBIAN" firmware-config/debian/{postinst,prerm}
	cp firmware-config/debian/conffiles "$root/DEBIAN"
	sed "s/@VERSION@/$deb_version/; s/@ARCH@/$arch/; s/@SIZE@/$(du -sk --apparent-size "$root" | cut -f1)/" firmware-config/debian/control >"$root/DEBIAN/control"
	(cd "$root" && find usr -type f | sort | xargs md5sum >DEBIAN/md5sums)
	dpkg-deb --root-owner-group -Zgzip --build "$root" "$work/out/edgerule_${deb_version}_$arch.deb" >/dev/null
}

build "$work/host" ./cmd/edgerule ./cmd/edgeruled
mkdir "$work/completions"
for program in edgerule edgeruled; do
	for shell in bash zsh fish powershell; do
		"$work/host/$program" completion $shell >"$work/completions/$program.${shell/powershell/ps1}"
	done
done

add_on=$work/edgerule
for target; do
	os=${target%/*} arch=${target#*/}
	name=edgerule_${version}_${os}_$arch
	echo "building $name" >&2
	programs=(edgerule)
	[ "$os" != linux ] || programs+=(edgeruled)
	GOOS=$os GOARCH=${arch%v7} build "$work/$name" "${programs[@]/#/./cmd/}"
	manual "$work/$name"
	for program in "${programs[@]}"; do
		install -D -m 644 -t "$work/$name/completions" "$work/completions/$program".*
	done
	if [ "$os" = windows ]; then
		find "$work/$name" -exec touch -d "@$SOURCE_DATE_EPOCH" {} +
		(cd "$work" && find "$name" | sort | TZ=UTC zip -qX@ "out/$name.zip")
	else
		tarball "$name.tar.gz" "$name"
	fi
	[ "$os" != linux ] || deb "$arch" "$work/$name"
	case $target in linux/amd64 | linux/arm64) install -D "$work/$name/edgeruled" "$add_on/${arch/arm64/aarch64}/edgeruled" ;; esac
done

if [ -d "$add_on" ]; then
	cp firmware-config/home-assistant/{add-on/*,*.yaml} firmware-config/profiles/{home-assistant,standalone}.toml "$add_on"
	sed -i "s/^version: .*/version: \"$version\"/" "$add_on/config.yaml"
	tarball "edgerule_${version}_home-assistant.tar.gz" edgerule
fi

(cd "$work/out" && sha256sum edgerule_* >SHA256SUMS)
dist=${DIST:-dist}
mkdir -p "$dist"
rm -f "$dist"/edgerule_*
mv "$work"/out/* "$dist"
ls "$dist"
