package sandbox

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/sandbox/helper"
)

// The first Landlock ABI that can control each of these.
const (
	landlockRenames  = 2 // before it, Landlock refuses every rename between directories
	landlockTruncate = 3
	landlockScopes   = 6 // signals and abstract sockets
	landlockSockets  = 9 // Unix sockets with a path
)

const readAccess = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSReadDir

// landlockConfig handles all that an ABI can, except ports: namespaces and seccomp close the network.
func landlockConfig(abi int) landlock.Config {
	versions := []landlock.Config{
		landlock.V1,
		landlock.V2,
		landlock.V3,
		landlock.V4,
		landlock.V5,
		landlock.V6,
		landlock.V7,
		landlock.V8,
		landlock.V9,
	}
	config := versions[min(abi, len(versions))-1]
	config.HandledAccessNet = 0
	return config
}

func newRuleset(config landlock.Config, rules ...landlock.Rule) (*os.File, error) {
	fd, _, err := config.NewRulesetFD(rules...)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "ruleset"), nil
}

// confineInPlace is the Reduced tier: the user's file system, of which Landlock allows only what the rules show.
func (j *job) confineInPlace(plan *helper.Plan) (ruleset *os.File, err error) {
	plan.Caps = 1 << unix.CAP_DAC_OVERRIDE // root still reads toolchains and dependencies that others own
	config := landlockConfig(j.support.landlock)
	// Landlock itself guards what /proc tells of other processes: their environment, memory and open files.
	processes := landlock.RODirs("/proc")
	if j.support.unsupervised { // nothing then guards their arguments, so they are not listed
		processes = landlock.PathAccess(ll.AccessFSReadFile, "/proc")
	}
	grants := []landlock.Rule{processes, landlock.RWFiles(devices()...), landlock.ROFiles(selfLink)} // the starter is this program
	const terminalAccess = ll.AccessFSReadFile | ll.AccessFSWriteFile | ll.AccessFSIoctlDev
	grants = append(grants, landlock.PathAccess(config.HandledAccessFS&terminalAccess, "/dev/ptmx").IgnoreIfMissing())
	if terminal := j.command.Terminal; terminal != nil { // Node opens it again, and scripts do as /dev/stderr
		grants = append(grants, landlock.PathAccess(config.HandledAccessFS&terminalAccess, terminal.Name()))
	}
	for i, r := range j.rules {
		switch r.access {
		case writable:
			grants = append(grants, landlock.PathAccess(config.HandledAccessFS, r.path))
		case readable:
			var holes []string
			for _, inner := range j.rules[i+1:] {
				if inner.access == hidden && abspath.Within(r.path, inner.path) && disk.Exists(inner.path) {
					holes = append(holes, inner.path)
				}
			}
			grants = append(grants, readAround(r.path, disk.IsDir(r.path), holes)...)
		}
	}
	return newRuleset(config, grants...)
}

// readAround allows reading a path except for holes below it. Landlock can only allow, so it allows every entry of
// each directory above a hole, except the one that leads to the hole. The names in the holes stay visible.
func readAround(path string, dir bool, holes []string) []landlock.Rule {
	switch {
	case slices.Contains(holes, path):
		return nil
	case !dir:
		return []landlock.Rule{landlock.ROFiles(path).IgnoreIfMissing()}
	case !slices.ContainsFunc(holes, func(hole string) bool { return abspath.Within(path, hole) }):
		return []landlock.Rule{landlock.RODirs(path).IgnoreIfMissing()}
	}
	grants := []landlock.Rule{landlock.PathAccess(ll.AccessFSReadDir, path).IgnoreIfMissing()}
	entries, _ := os.ReadDir(path) // what cannot be listed is not shown
	for _, entry := range entries {
		if entry.IsDir() || entry.Type().IsRegular() { // a link is judged by where it leads
			grants = append(grants, readAround(filepath.Join(path, entry.Name()), entry.IsDir(), holes)...)
		}
	}
	return grants
}
