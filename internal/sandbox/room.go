package sandbox

import (
	"context"
	"path/filepath"

	"bungyo/internal/base/disk"
	"bungyo/internal/base/envvar"
	"bungyo/internal/base/flock"
	"bungyo/internal/sandbox/proxy"
)

// A Furnisher makes the user's tools work in the sandbox. This file is all that it can do there: it shows paths and
// sets variables, and has no say over the network, processes or system calls. A [Seal] overrides it.
type Furnisher interface {
	// Tools is called once.
	Tools() Tools
	// Registries returns what that entry of allow_hosts stands for. It is called once.
	Registries() []proxy.Destination
	// Furnish is called each time that a box starts, once the room is confined.
	Furnish(ctx context.Context, room *Room) error
}

// Tools says where the user's tools keep things. Paths are absolute, and need not exist.
type Tools struct {
	Installed       []string // programs and libraries to show, unless they are as wide as the home directory
	Credentials     []string // hidden even below a directory that is shown
	Caches          []string // the user's caches of named downloads
	OpaqueCaches    []string // their other caches, which a Seal hides
	OutputVariables []string // variables that would send a build's output outside the copy
	OfflineErrors   []string // what a tool prints when it has not even tried a download
}

// bare is the Furnisher that adds nothing.
type bare struct{}

func (bare) Tools() Tools                         { return Tools{} }
func (bare) Registries() []proxy.Destination      { return nil }
func (bare) Furnish(context.Context, *Room) error { return nil }

// A Room is the place in which a box is about to start. Its paths have their links resolved.
type Room struct {
	Options   Options
	View      View
	Tier      Tier
	Overlays  bool   // Layer can be used
	Offline   bool   // the command is not expected to reach any other machine
	ProxyPort uint16 // 0 unless its network is filtered
	// Top, Home and Tmp are where the command finds the copy, its home and its temporary directory.
	Top, Home, Tmp string
	// HomeDir is where that home really is.
	HomeDir string
	// Env is the command's environment, which may be changed.
	Env envvar.Map

	job *job
}

func (j *job) room() *Room {
	return &Room{
		Options: j.options, View: j.view, Tier: j.support.Tier, Overlays: j.support.overlays,
		Offline: j.offline(), ProxyPort: j.proxyPort,
		Top: j.top(), Home: j.home(), Tmp: j.tmp(), HomeDir: j.scratch("home"),
		Env: j.env, job: j,
	}
}

// Show lets the command read those of the paths that exist.
func (r *Room) Show(paths ...string) { r.job.show(paths...) }

// ShowToolchain shows directories in the way of [Tools.Installed].
func (r *Room) ShowToolchain(dirs []string) { r.add(r.job.user.toolchainRules(dirs)...) }

// ShowAt lets the command read source at another path, in the Full tier.
func (r *Room) ShowAt(path, source string) { r.add(rule{path, readable, []string{source}}) }

// HideAt hides a path as the command finds it. source, if it is given, is where that path really is.
func (r *Room) HideAt(path string, source ...string) { r.add(rule{path, hidden, source}) }

// AllowWrites lets the command write to a directory of bungyo's own.
func (r *Room) AllowWrites(dir string) { r.job.allowWrites(dir, dir) }

// Layer shows the lower directories at path, and keeps what is written to them in the directory upper below dir.
func (r *Room) Layer(path, dir string, lower ...string) error {
	upper, work := filepath.Join(dir, "upper"), filepath.Join(dir, "work")
	r.add(rule{path, layered, append([]string{upper, work}, lower...)})
	return disk.MakeDirs(upper, work)
}

// Lock waits for a lock, and keeps it until the box has ended.
func (r *Room) Lock(ctx context.Context, name string, mode flock.Mode) error {
	return r.job.lock(ctx, name, mode)
}

// Afterwards calls cleanup when the box has ended, before those that were given earlier.
func (r *Room) Afterwards(cleanup func() error) { r.job.cleanups = append(r.job.cleanups, cleanup) }

// PutBack is Afterwards for a change to the copy itself. The box then ends whenever nothing runs in it.
func (r *Room) PutBack(cleanup func() error) {
	r.job.altersCopy = true
	r.Afterwards(cleanup)
}

func (r *Room) add(rules ...rule) { r.job.rules = append(r.job.rules, rules...) }
