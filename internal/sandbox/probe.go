package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
)

func probe(options Options) support {
	if options.Tier == None {
		return support{Status: Status{None, "The sandbox is turned off. Run without --no-sandbox, and unset the sandbox's tier, to turn it on."}}
	}
	return probeSystem(options)
}

// A trial makes a room's home an overlay, if there should be any. One that cannot be mounted is read-only.
type trial struct{ bare }

func (trial) Furnish(_ context.Context, room *Room) error {
	if !room.Overlays {
		return nil
	}
	return room.Layer(room.Home, filepath.Join(room.View.Scratch, "layer"), room.HomeDir)
}

// try runs a trivial command with the given support, in a view that it then throws away. The view is on the disk that
// will hold the overlays.
func try(s support, cacheDir string) (err error) {
	if cacheDir != "" && disk.MakeDirs(cacheDir) != nil {
		cacheDir = "" // Run reports it
	}
	dir, err := os.MkdirTemp(cacheDir, "probe")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, disk.Remove(dir)) }()
	var output strings.Builder
	box := New(Options{Furnisher: trial{}})
	box.user = func() *user { return &user{home: filepath.Join(abspath.Resolve(dir), "home"), rules: systemRules()} }
	box.support = func() support { return s }
	view := View{Root: filepath.Join(dir, "root"), Copy: filepath.Join(dir, "copy"), Scratch: filepath.Join(dir, "scratch")}
	if err := disk.MakeDirs(view.Copy); err != nil {
		return err
	}
	result, err := box.Run(context.Background(), view, Command{Line: `: > "$HOME/probe"`, Timeout: time.Minute, Output: &output})
	if err == nil && result.ExitCode != 0 {
		return fmt.Errorf("a trial command ended with status %d: %s", result.ExitCode, strings.TrimSpace(output.String()))
	}
	return err
}
