package e2e

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
)

// onSmallDisk moves a directory onto a small tmpfs, in a mount namespace in which
// bungyo then runs.
func (d *driver) onSmallDisk(dir string) {
	nsenter, err := exec.LookPath("nsenter")
	if err != nil {
		d.t.Skip(err)
	}
	holder := exec.Command("unshare", "--user", "--map-root-user", "--mount", "sh", "-ec",
		`mkdir -p "$0"; cd "$0"; mount -t tmpfs -o size=16m tmpfs "$0"; cp -a . "$0"; cd /; unset OLDPWD; echo ready; exec cat`, dir)
	holder.Env = []string{"PATH=" + os.Getenv("PATH")}
	stdin, _ := holder.StdinPipe()
	stdout, _ := holder.StdoutPipe()
	if err := holder.Start(); err != nil {
		d.t.Skip(err)
	}
	d.t.Cleanup(func() { stdin.Close(); _ = holder.Wait() })
	if !bufio.NewScanner(stdout).Scan() {
		d.t.Skip("a tmpfs cannot be mounted here")
	}
	pid := strconv.Itoa(holder.Process.Pid)
	d.wrap = func(cmd *exec.Cmd) {
		cmd.Path = nsenter
		cmd.Args = slices.Concat([]string{nsenter, "--target", pid, "--user", "--mount", "--preserve-credentials",
			"sh", "-c", `cd "$0" && exec "$@"`, cmd.Dir}, cmd.Args)
	}
	d.root = filepath.Join("/proc", pid, "root")
}

// fill writes a file that leaves only so many bytes free on its disk.
func fill(t *testing.T, name string, spare int64) {
	f, err := os.Create(name)
	if err != nil {
		t.Error(err)
		return
	}
	defer f.Close()
	size, _ := f.Write(make([]byte, 16<<20)) // it is meant to fall short
	if err := f.Truncate(max(0, int64(size)-spare)); err != nil {
		t.Error(err)
	}
}

func TestFullDiskIsAClearErrorAndResumeGoesOn(t *testing.T) {
	t.Parallel()
	for i, disk := range []string{"state", "cache", "checkout"} {
		for n := *seed; n < *seed+uint64(*kills+3)/4; n++ {
			t.Run(fmt.Sprint(disk, "/seed=", n), func(t *testing.T) {
				random, d := rand.New(rand.NewPCG(n, uint64(i))), newDriver(t)
				dir := map[string]string{"state": filepath.Dir(d.stateDir()), "cache": filepath.Join(d.Home, ".cache"), "checkout": d.Dir}[disk]
				d.onSmallDisk(dir)
				filler := d.root + filepath.Join(dir, map[string]string{"checkout": ".git"}[disk], "filler")
				at, spare := randomPoints(random, 1)[0], int64(random.IntN(2)*random.IntN(parts)<<12)
				if disk == "checkout" { // only a landing writes there
					at = point{event: at.event / 2}
				}
				strike := func(int) { fill(t, filler, spare) }
				o, struck := d.advance(&at, strike)
				if !struck && o.Status == event.Asked {
					o, _ = d.advance(&at, strike)
				}
				for range 2 { // and again while it is still full
					t.Logf("full at %+v but for %d bytes: exit status %d: %s", at, spare, o.exit, o.Reason)
					d.landed()
					if o.Status == event.Done {
						break
					}
					if o.Status != event.Asked && (o.Status != event.Failed || !strings.Contains(o.Reason, "disk is full")) {
						t.Errorf("the run ended as %q: %s\n%s", o.Status, o.Reason, o.stderr)
					}
					o, _ = d.advance(nil, nil)
				}
				os.Remove(filler)
				d.finish()
				d.undoAll()
				d.noneLeft()
			})
		}
	}
}

func TestAScoutThatAFullDiskStoppedGoesOn(t *testing.T) {
	t.Parallel()
	var filler string
	cast := greeting()
	cast.Scout = fakellm.Script(
		after(func() { fill(t, filler, 0) }, read("greeting.txt")),
		fakellm.Use("report", `{"answer":"It is in one file.","refs":[]}`),
	)
	d := &driver{job: &job{world: newWorld(t, greeter(), cast)}}
	cache := filepath.Join(d.Home, ".cache")
	d.onSmallDisk(cache)
	filler = d.root + filepath.Join(cache, "filler")

	contains(t, "the error", d.bungyo("run", "greet").exits(1).stderr, "disk is full")
	os.Remove(filler)
	d.bungyo("resume").exits(0)
	contains(t, "the first turn", d.told(orchestrator, 0), "It is in one file.")
}
