package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/sandbox/helper"
)

// confineFully gives the command a root file system that holds only what the rules show. Mounts decide what it reads;
// both mounts and Landlock decide what it writes.
func (j *job) confineFully(c *confinement) (err error) {
	c.plan.Mounts = j.mounts()
	c.attr.Cloneflags = syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWIPC
	if !j.command.Network {
		c.attr.Cloneflags |= syscall.CLONE_NEWNET
		c.plan.Ports = j.ports()
	}
	if os.Geteuid() == 0 {
		// Root stays root over the files that it can see, whoever owns them, but can neither mount nor unmount.
		c.attr.UidMappings = ownIDs("uid_map")
		c.attr.GidMappings = ownIDs("gid_map")
		c.attr.GidMappingsEnableSetgroups = maySetGroups()
		c.plan.Caps = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID |
			1<<unix.CAP_KILL | 1<<unix.CAP_SETGID | 1<<unix.CAP_SETUID | 1<<unix.CAP_NET_BIND_SERVICE
	} else {
		c.attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
		c.attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
		// For the helper and its overlays. The command gets none.
		c.attr.AmbientCaps = []uintptr{
			unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN,
		}
	}
	if j.support.landlock < landlockRenames {
		return nil
	}
	config := landlockConfig(j.support.landlock)
	config.HandledAccessFS &^= readAccess | ll.AccessFSIoctlDev
	c.plan.WriteAccess = uint64(config.HandledAccessFS)
	return c.useLandlock(config, []landlock.Rule{})
}

// ports returns the proxy's, and then those at which it stands in for the user's servers because nothing redirects.
func (j *job) ports() []uint64 {
	ports := []uint64{uint64(j.proxyPort)}
	for _, port := range j.policy.LocalPorts() {
		if j.support.unsupervised && len(outsideListeners(port)) > 0 {
			ports = append(ports, uint64(port))
		}
	}
	return ports
}

// ownIDs maps each id that this process's own namespace has to itself.
func ownIDs(file string) (ids []syscall.SysProcIDMap) {
	table, _ := os.ReadFile("/proc/self/" + file) // without it, there are no user namespaces
	for line := range strings.Lines(string(table)) {
		var first, outside, count int
		if _, err := fmt.Sscan(line, &first, &outside, &count); err == nil {
			ids = append(ids, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: count})
		}
	}
	return ids
}

func maySetGroups() bool {
	setting, _ := os.ReadFile("/proc/self/setgroups") // unreadable counts as no
	return strings.TrimSpace(string(setting)) == "allow"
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
		switch r.access {
		case alias:
			links = append(links, mount(helper.Link, r.path, sources...))
		case readable:
			mounts = append(mounts, mount(helper.ReadOnly, r.path, sources...))
		case writable:
			mounts = append(mounts, mount(helper.Writable, r.path, sources...))
		case layered:
			mounts = append(mounts, mount(helper.Overlay, r.path, sources...))
		case hidden:
			// In a directory of the command's own, such as its home, nothing of the user's shows.
			if ruleAt(j.rules[:i], r.path).access != writable && disk.Exists(sources[0]) {
				mounts = append(mounts, mount(helper.Cover, r.path, r.sources...))
			}
		}
	}
	for _, socket := range j.shownSockets() {
		mounts = append(mounts, mount(helper.Cover, socket))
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
	table, _ := os.ReadFile("/proc/net/unix") // a kernel without it has no such sockets
	seen := map[string]bool{}
	for line := range strings.Lines(string(table)) {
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
