package sandbox

import (
	"fmt"
	"strings"
)

// seatbeltBase allows what any program needs. It leaves out the services through which a command could act as the
// user: the keychain, the pasteboard, Launch Services and Apple events. Java and V8 write the two sysctls, uv stops
// without configd, and bash 3.2 keeps here-documents in files named sh-thd. Of the preferences only the global ones, such
// as the language, can be read, because applications keep tokens in theirs.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow sysctl-write (sysctl-name "kern.grade_cputype") (sysctl-name "kern.tcsm_enable"))
(allow ipc-posix-sem ipc-posix-shm)
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.PowerManagement.control")
  (global-name "com.apple.logd"))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow user-preference-read (preference-domain "kCFPreferencesAnyApplication"))
(allow file-read-metadata)
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom") (literal "/dev/autofs_nowait"))
(allow file-read* file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow pseudo-tty)
(allow file-read* file-write* file-ioctl
  (literal "/dev/ptmx")
  (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
(allow file-read* file-write* (regex #"^/private/tmp/sh-thd[^/]*$") (regex #"^/private/var/tmp/sh-thd[^/]*$"))
(allow system-socket (socket-domain AF_UNIX))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
`

// seatbeltTrust lets programs verify servers' certificates. The service can fetch addresses that a certificate names,
// so a command that is offline does not get it.
const seatbeltTrust = `(allow mach-lookup (global-name "com.apple.trustd.agent"))
`

const seatbeltNetwork = `(allow system-socket)
(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup
  (global-name "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.dnssd.service")
  (global-name "com.apple.networkd")
  (global-name "com.apple.ocspd"))
`

// seatbeltArgs returns the command line that runs what follows it under normalized rules. In a profile the last match
// decides, as it does among them. Paths are passed as parameters, so that none is ever read as profile text.
func (j *job) seatbeltArgs() []string {
	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	args := []string{"/usr/bin/sandbox-exec"}
	for i, r := range j.rules {
		var form string
		switch r.access {
		case hidden:
			form = "(deny file-read-data file-read-xattr file-map-executable file-write* %[1]s)\n"
		case readable:
			form = "(allow file-read-data file-read-xattr file-map-executable %[1]s)\n(deny file-write* %[1]s)\n"
		case writable:
			form = "(allow file-read-data file-read-xattr file-map-executable file-write* %[1]s)\n" +
				"(allow network-bind network-inbound (local unix-socket %[1]s))\n(allow network-outbound (remote unix-socket %[1]s))\n"
		default:
			continue
		}
		args = append(args, "-D", fmt.Sprintf("P%d=%s", i, r.path))
		fmt.Fprintf(&profile, form, fmt.Sprintf(`(subpath (param "P%d"))`, i))
	}
	if terminal := j.command.Terminal; terminal != nil {
		args = append(args, "-D", "TERMINAL="+terminal.Name())
		profile.WriteString(`(allow file-read* file-write-data file-ioctl (literal (param "TERMINAL")))` + "\n")
	}
	if !j.offline() {
		profile.WriteString(seatbeltTrust)
	}
	if j.command.Network {
		profile.WriteString(seatbeltNetwork)
	}
	return append(args, "-p", profile.String())
}
