package furnish

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"bungyo/internal/base/disk"
)

// mktempShim stands in for macOS's mktemp, which ignores TMPDIR unless it is given a template.
const mktempShim = `#!/bin/sh
flags= prefix=tmp
while getopts :dqut: option; do
	case $option in
	[dqu]) flags="$flags -$option" ;;
	t) prefix=$OPTARG ;;
	*) exec /usr/bin/mktemp "$@" ;;
	esac
done
[ $OPTIND -gt $# ] || exec /usr/bin/mktemp "$@"
exec /usr/bin/mktemp $flags "${TMPDIR%/}/$prefix.XXXXXXXXXX"
`

// adaptToMacOS steers the system's own programs away from the places that the Seatbelt profile denies.
func (j *job) adaptToMacOS() error {
	// The git, python3 and cc in /usr/bin start xcodebuild unless this cache says where they are.
	cache := filepath.Join(j.Tmp, "xcrun_db")
	j.Env["xcrun_db"] = cache
	if warm, err := os.ReadFile(filepath.Join(j.user.env["TMPDIR"], "xcrun_db")); err == nil && !disk.Exists(cache) {
		if err := disk.Replace(cache, warm); err != nil {
			return err
		}
	}
	j.Env["TMPPREFIX"] = filepath.Join(j.Tmp, "zsh")
	// A dual-stack socket connects to ::ffff:127.0.0.1, which Seatbelt does not take for localhost.
	j.Env.Prepend("JAVA_TOOL_OPTIONS", " ", "-Djava.net.preferIPv4Stack=true")
	if j.ProxyPort != 0 { // these programs ignore the proxy's variables
		port := strconv.Itoa(int(j.ProxyPort))
		j.Env["NODE_USE_ENV_PROXY"] = "1"
		j.Env.Prepend("JAVA_TOOL_OPTIONS", " ", "-Dhttp.proxyHost=127.0.0.1 -Dhttps.proxyHost=127.0.0.1 -Dhttp.proxyPort="+port+
			" -Dhttps.proxyPort="+port+" -Daether.connector.http.useSystemProperties=true")
	}

	shims := j.scratch("shims")
	if err := disk.MakeDirs(shims); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(shims, "mktemp"), []byte(mktempShim), 0o700); err != nil {
		return err
	}
	j.Show(shims)
	path := filepath.SplitList(j.Env["PATH"])
	if system := slices.Index(path, "/usr/bin"); system >= 0 { // a GNU mktemp that comes earlier needs no shim
		j.Env["PATH"] = strings.Join(slices.Insert(path, system, shims), ":")
	}
	return nil
}
