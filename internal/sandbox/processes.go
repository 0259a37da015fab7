package sandbox

import (
	"fmt"
	"net/netip"
	"slices"
	"time"
)

// A Process is one that a command has left running.
type Process struct {
	ID   int    // as commands know it
	Line string // its arguments
	// Listens are the addresses of its TCP servers.
	Listens []netip.AddrPort

	pid, parent int  // as bungyo knows them
	group       int  // as commands know it
	working     bool // it is not waiting for anything
}

// limits are what ends a box, or the wait for its processes.
type limits struct {
	processes int
	fileBytes int64 // of a file that a process in the background has open for writing
	// A result waits for a new job until that has been idle for calm, or for start at most.
	calm, start time.Duration
}

var usualLimits = limits{processes: 2000, fileBytes: 1 << 30, calm: 60 * time.Millisecond, start: time.Second}

// watch enforces the limits and keeps shared ports open, until the box ends.
func (j *job) watch() {
	for {
		select {
		case <-j.link.ended:
			j.share(nil)
			return
		case <-time.After(250 * time.Millisecond):
		}
		pids := j.members()
		if excess := j.excessOf(pids); excess != "" {
			j.excess.Store(&excess)
			j.link.stop()
		} else if j.sharing.tell.Load() != nil {
			j.share(j.withServers(j.describe(pids)))
		}
	}
}

// excessOf says how the box's processes exceed its limits, if they do.
func (j *job) excessOf(pids []int) string {
	if len(pids) > j.limits.processes {
		return fmt.Sprintf("there were more than %d processes", j.limits.processes)
	}
	if j.command.Box == nil {
		return ""
	}
	for _, p := range j.describe(pids) {
		if int64(p.group) != j.foreground.Load() && largestOutput(p.pid) > j.limits.fileBytes {
			return fmt.Sprintf("process %d wrote more than %d MB to one file", p.ID, j.limits.fileBytes>>20)
		}
	}
	return ""
}

// settledProcesses returns the servers in the box, and the first process of each job. It gives one that is starting
// a moment to listen or fail, and one that was just killed a moment to go. One look cannot tell that a job has started:
// it may be waiting for a name lookup, or for bungyo to answer a call.
func (j *job) settledProcesses() []Process {
	const endTime = 30 * time.Millisecond
	lastWork := time.Now()
	for began := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		pids := j.members()
		all := j.describe(pids)
		isChild := func(p Process) bool { return slices.Contains(pids, p.parent) }
		isNewJob := func(p Process) bool {
			return !isChild(p) && !slices.ContainsFunc(j.running, func(known Process) bool { return known.pid == p.pid })
		}
		calm, patience := time.Duration(0), endTime
		if slices.ContainsFunc(all, isNewJob) {
			calm, patience = j.limits.calm, j.limits.start
		}
		isWorking := slices.ContainsFunc(all, func(p Process) bool { return p.working })
		if isWorking {
			lastWork = time.Now()
		}
		isCalm := !isWorking && time.Since(lastWork) >= calm
		if isCalm || time.Since(began) > patience {
			return slices.DeleteFunc(j.withServers(all), func(p Process) bool { return isChild(p) && len(p.Listens) == 0 })
		}
	}
}
