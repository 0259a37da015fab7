package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/sandbox/helper"
)

// namespaces returns those in which the helper starts.
func (j *job) namespaces() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{}
	if j.support.Tier != Full {
		return attr
	}
	attr.Cloneflags = syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWIPC
	if j.hasOwnNetwork() {
		attr.Cloneflags |= syscall.CLONE_NEWNET
	}
	if os.Geteuid() == 0 {
		attr.UidMappings = ownIDs("uid_map")
		attr.GidMappings = ownIDs("gid_map")
		attr.GidMappingsEnableSetgroups = procFile("self/setgroups") == "allow"
		return attr
	}
	attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	// For the helper and its overlays. The command gets none.
	attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN}
	return attr
}

// confineFully gives the command a root file system that holds only what the rules show. Mounts decide what it reads;
// both mounts and Landlock decide what it writes.
func (j *job) confineFully(plan *helper.Plan) (ruleset *os.File, err error) {
	plan.Mounts = j.mounts()
	if os.Geteuid() == 0 {
		// Root stays root over the files that it can see, whoever owns them, but can neither mount nor unmount.
		plan.Caps = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID |
			1<<unix.CAP_KILL | 1<<unix.CAP_SETGID | 1<<unix.CAP_SETUID | 1<<unix.CAP_NET_BIND_SERVICE
	}
	if j.support.landlock < landlockRenames {
		return nil, nil
	}
	config := landlockConfig(j.support.landlock)
	config.HandledAccessFS &^= readAccess | ll.AccessFSIoctlDev
	plan.WriteAccess = uint64(config.HandledAccessFS)
	return newRuleset(config)
}

// openNetwork brings up the loopback of the box's own network, and puts the proxy on it. bungyo owns the box's user
// namespace, and so has the rights for that.
func (j *job) openNetwork() error {
	resolver, err := socketInside(j.link, helper.UDP4, func(fd int) error {
		device, _ := unix.NewIfreq("lo") // it fails only for a long name
		device.SetUint16(unix.IFF_UP)
		return errors.Join(unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, device), syscall.Bind(fd, loopback(dnsPort)))
	}, net.FilePacketConn)
	if err != nil {
		return fmt.Errorf("bring up loopback: %w", err)
	}
	go j.proxy.ServeNames(&replier{PacketConn: resolver})
	err = j.listenInside(j.proxyPort, j.proxy.Serve)
	for _, port := range j.policy.LocalPorts() {
		if j.support.unsupervised && len(outsideListeners(port)) > 0 { // nothing redirects connections to the user's server
			err = errors.Join(err, j.listenInside(port, j.proxy.Forward))
		}
	}
	return err
}

func (j *job) listenInside(port uint16, serve func(net.Listener)) error {
	listen := func(fd int) error {
		return errors.Join(syscall.Bind(fd, loopback(port)), unix.Listen(fd, unix.SOMAXCONN))
	}
	listener, err := socketInside(j.link, helper.TCP4, listen, net.FileListener)
	if err == nil {
		serve(listener)
	}
	return err
}

// A replier writes to whoever sent the last packet that it read.
type replier struct {
	net.PacketConn
	sender net.Addr
}

func (r *replier) Read(p []byte) (n int, err error) {
	n, r.sender, err = r.ReadFrom(p)
	return n, err
}

func (r *replier) Write(p []byte) (int, error) { return r.WriteTo(p, r.sender) }

// ownIDs maps each id that this process's own namespace has to itself.
func ownIDs(file string) (ids []syscall.SysProcIDMap) {
	for line := range strings.Lines(procFile("self/" + file)) {
		var first, outside, count int
		if _, err := fmt.Sscan(line, &first, &outside, &count); err == nil {
			ids = append(ids, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: count})
		}
	}
	return ids
}

func (j *job) mounts() []helper.Mount {
	mount := func(kind helper.Kind, target string, sources ...string) helper.Mount {
		return helper.Mount{Kind: kind, Target: target, Sources: sources}
	}
	links := []helper.Mount{
		mount(helper.Link, "/dev/fd", "/proc/self/fd"), mount(helper.Link, "/dev/stdin", "fd/0"),
		mount(helper.Link, "/dev/stdout", "fd/1"), mount(helper.Link, "/dev/stderr", "fd/2"), mount(helper.Link, "/dev/ptmx", "pts/ptmx"),
		mount(helper.Link, "/var/run", "/run"),
	}
	mounts := []helper.Mount{mount(helper.Proc, "/proc"), mount(helper.Terminals, "/dev/pts"), mount(helper.Memory, "/dev/shm")}
	for _, device := range devices() {
		mounts = append(mounts, mount(helper.Device, device, device))
	}
	if terminal := j.command.Terminal; terminal != nil { // so that /dev/stderr can be opened
		mounts = append(mounts, mount(helper.Device, "/dev/console", terminal.Name()))
	}
	for i, r := range j.rules {
		sources := r.sources
		if sources == nil {
			sources = []string{r.path}
		}
		switch {
		case r.access == alias:
			links = append(links, mount(r.access, r.path, sources...))
		case r.access == hidden && (ruleAt(j.rules[:i], r.path).access == writable || !disk.Exists(sources[0])):
			// There is nothing to cover. In a directory of the command's own, such as its home, nothing of the user's shows.
		default:
			mounts = append(mounts, mount(r.access, r.path, sources...))
		}
	}
	for _, socket := range j.shownSockets() {
		mounts = append(mounts, mount(helper.Cover, socket, socket))
	}
	return append(mounts, links...)
}

// devices are those that a command may use. It has no terminal, so /dev/tty opens only on one that it made itself.
func devices() []string {
	return disk.Glob("/dev", "null", "zero", "full", "random", "urandom", "tty")
}

// shownSockets returns the user's Unix sockets that lie in directories shown read-only, which does not stop connect.
// Nor does Landlock before ABI 9, or below a directory that it allows, such as the private home. A socket behind an
// overlay cannot be connected to.
func (j *job) shownSockets() (sockets []string) {
	seen := map[string]bool{}
	for line := range strings.Lines(procFile("net/unix")) {
		_, name, bound := strings.Cut(strings.TrimSuffix(line, "\n"), " /")
		if !bound || seen[name] {
			continue
		}
		seen[name] = true
		path := abspath.Resolve(filepath.Join("/", name))
		if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSocket != 0 && ruleAt(j.rules, path).access == readable {
			sockets = append(sockets, path)
		}
	}
	return sockets
}
