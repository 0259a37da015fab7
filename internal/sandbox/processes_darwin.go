package sandbox

import (
	"net/netip"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"bungyo/internal/sandbox/helper"
)

// members returns the processes in the box. Its starter, which is the helper's only child, is not one.
func (j *job) members() []int {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // whatever could be read
	starter := slices.IndexFunc(all, func(p unix.KinfoProc) bool { return int(p.Eproc.Ppid) == j.link.pid })
	if starter < 0 {
		return nil
	}
	return helper.Members(int(all[starter].Proc.P_pid))
}

// describe leaves out the processes that have ended.
func (*job) describe(pids []int) (all []Process) {
	for _, pid := range pids {
		if p, err := unix.SysctlKinfoProc("kern.proc.pid", pid); err == nil {
			name := unix.ByteSliceToString(p.Proc.P_comm[:])
			all = append(all, Process{ID: pid, Line: name, pid: pid, parent: int(p.Eproc.Ppid), group: int(p.Eproc.Pgid)})
		}
	}
	return all
}

// largestOutput knows of no file: this system lists them only through lsof, which is too slow to run all the time.
func largestOutput(int) int64 { return 0 }

// withServers fills in where processes listen.
func (*job) withServers(all []Process) []Process {
	for i, p := range all[:min(len(all), 20)] {
		// It fails if there are none.
		table, _ := exec.Command("/usr/sbin/lsof", "-nP", "-a", "-iTCP", "-sTCP:LISTEN", "-Fn", "-p", strconv.Itoa(p.pid)).Output()
		for field := range strings.FieldsSeq(strings.ReplaceAll(string(table), "*", "0.0.0.0")) {
			if address, err := netip.ParseAddrPort(strings.TrimPrefix(field, "n")); err == nil {
				all[i].Listens = append(all[i].Listens, address)
			}
		}
	}
	return all
}
