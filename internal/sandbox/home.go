package sandbox

import (
	"slices"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
)

// home is where the command finds its private home directory. With overlays it stands in for the user's, so that
// toolchains and caches keep their paths, unless that place is taken.
func (j *job) home() string {
	shown := slices.ContainsFunc(j.options.Read, func(path string) bool { return abspath.Resolve(path) == j.user.home })
	if j.support.overlays && !shown && !abspath.Within(j.view.Root, j.user.home) {
		return j.user.home
	}
	return j.scratch("home")
}

// makeHome gives the command a home and a temporary directory of its own. They last until the view is cleared.
func (j *job) makeHome() error {
	j.allowWrites(j.tmp(), j.tmpDir)
	j.allowWrites(j.home(), j.scratch("home"))
	if j.support.Tier == Full {
		j.allowWrites("/var/tmp", j.scratch("tmp"))
	}
	j.env["HOME"] = j.home()
	delete(j.env, "XDG_RUNTIME_DIR")
	return disk.MakeDirs(j.scratch("home"))
}
