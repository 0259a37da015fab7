package sandbox

import (
	"fmt"
	"net/netip"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"bungyo/internal/base/disk"
	"bungyo/internal/sandbox/helper"
)

// members returns the processes in the box, parents first. Its starter is not one.
func (j *job) members() []int {
	pids := helper.Descendants(j.link.pid)
	if j.support.Tier == Full { // the helper has become the starter
		return pids
	}
	return pids[min(1, len(pids)):]
}

// describe leaves out the processes that have ended.
func (j *job) describe(pids []int) (all []Process) {
	depth := 0 // of the commands' PID namespace
	if j.support.Tier == Full {
		depth = 1
	}
	for _, pid := range pids {
		status := helper.StatusOf(pid)
		state := status.Field("State")
		isZombie := strings.HasPrefix(state, "Z") && status.Number("Threads", 0) <= 1
		if state == "" || isZombie {
			continue
		}
		arguments := disk.Head(fmt.Sprintf("/proc/%d/cmdline", pid), 4<<10, 0)
		all = append(all, Process{
			ID: status.Number("NSpid", depth), Line: strings.TrimSpace(strings.ReplaceAll(string(arguments), "\x00", " ")),
			pid: pid, parent: status.Number("PPid", 0), group: status.Number("NSpgid", depth), working: !strings.HasPrefix(state, "S"),
		})
	}
	return all
}

// openFiles calls visit with each descriptor of a process, by its path in /proc.
func openFiles(pid int, visit func(link string, file *unix.Stat_t)) {
	for _, link := range disk.Children(fmt.Sprintf("/proc/%d/fd", pid)) {
		var file unix.Stat_t
		if unix.Stat(link, &file) == nil {
			visit(link, &file)
		}
	}
}

// largestOutput returns the most bytes of disk that a file takes which a process has open for writing.
func largestOutput(pid int) (bytes int64) {
	openFiles(pid, func(link string, file *unix.Stat_t) {
		if size := file.Blocks * 512; size > bytes {
			if descriptor, err := os.Lstat(link); err == nil && descriptor.Mode()&0o200 != 0 {
				bytes = size
			}
		}
	})
	return bytes
}

// withServers fills in where processes listen. A socket that several have counts for the first.
func (j *job) withServers(all []Process) []Process {
	if len(all) == 0 {
		return nil
	}
	addresses := map[uint64]netip.AddrPort{}
	for _, r := range j.listeners() {
		addresses[uint64(r.Inode)] = r.address()
	}
	for i := range all {
		openFiles(all[i].pid, func(_ string, file *unix.Stat_t) {
			if address, found := addresses[file.Ino]; found && file.Mode&unix.S_IFMT == unix.S_IFSOCK {
				all[i].Listens = append(all[i].Listens, address)
				delete(addresses, file.Ino)
			}
		})
	}
	return all
}

// listeners returns the TCP sockets that listen in the box's network, as far as the kernel will say.
func (j *job) listeners() (reports []socketReport) {
	j.diagnosing.Lock()
	defer j.diagnosing.Unlock()
	raw, _ := j.diagnostics.SyscallConn() // it fails only for a nil file
	_ = raw.Control(func(fd uintptr) { reports, _ = listenersBy(int(fd), 0) })
	return reports
}
