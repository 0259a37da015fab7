package session

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bungyo/internal/base/disk"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/store"
)

// These are in the state directory.
const (
	patchesDir  = "patches"
	landingsDir = "landings"
	outDir      = "out"
)

// Delete deletes a session that is not open, with all that it stored. It reports whether the snapshots and private
// copies are gone too. They are left to expire if other work in the same repository is under way.
func (a *Archive) Delete(ctx context.Context, info store.Info, env []string) (erased bool, err error) {
	record, err := a.Resume(info.ID)
	if err != nil {
		return false, err
	}
	defer record.Close()
	sessions, listErr := a.List(info.Repo, 0)
	others, err := record.OthersCheckpoints()
	if err := errors.Join(listErr, err); err != nil {
		return false, err
	}
	named := strings.Join(others, "\n")
	erased, err = workspace.Erase(ctx, (*Isolation)(nil).Workspace(a.config, env), workspace.Erasure{
		Root:   info.Repo,
		Holder: info.ID,
		Needed: func(tree workspace.Tree) bool { return strings.Contains(named, string(tree)) },
		Busy:   slices.ContainsFunc(sessions, func(other store.Info) bool { return other.Status == store.Running }),
	})
	err = errors.Join(err, os.RemoveAll(filepath.Join(a.config.StateDir, landingsDir, info.ID+".json"))) // of its branch
	err = errors.Join(err, disk.Remove(filepath.Join(a.config.StateDir, outDir, info.ID)))
	for _, patch := range disk.Glob(filepath.Join(a.config.StateDir, patchesDir), info.ID+"-*.patch") {
		err = errors.Join(err, os.Remove(patch))
	}
	if err != nil {
		return false, err
	}
	return erased, record.Delete() // last, so that a failure above can be tried again
}
