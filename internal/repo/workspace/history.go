package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"bungyo/internal/base/disk"
	"bungyo/internal/base/flock"
	"bungyo/internal/base/lazy"
)

// Git in a copy reaches neither the user's objects nor the store's, which hold things that nothing names, and gain
// more while commands run. It gets packs of its own, and nothing goes into those before its path has been looked at.
// The packs of the user's commits are cached, so each commit is read once. The cache is swept like an idle copy.
const (
	historyDir  = "history" // in a checkout's pool
	historyFile = "read"
	objectsDir  = "objects"
	// maxHistorySize is the most that is packed again, since the cache would not keep more. Past it, copies have no history.
	maxHistorySize = maxIdleSize / 2
)

// A history is what is known of the commits that the cache has read.
type history struct {
	Key     string         // all else that the findings depend on
	Tips    pathSet        // the ids from which all is read and packed
	Secrets map[delta]bool // each version of a secret file
	// Tainted, if there are any, are commits that together lead to a hidden file.
	Tainted pathSet
}

// A past is what a copy may have of the user's git, at one moment.
type past struct {
	head   string   // "" before the first commit
	refs   gitFiles // for every copy
	state  gitFiles // for a mirror
	index  []delta
	hidden bool // it has a hidden file, is too large or lacks trees, so no copy gets any of it
}

// HistoryIsHidden reports whether git has a file that commands must not read, in any commit or in the index. Git
// cannot show a history without one of its files, so copies then have none. The answer is also yes if git cannot tell, or
// the history is too large.
func (r *Repo) HistoryIsHidden(ctx context.Context) bool {
	if !r.Withheld().HasPatterns() && !r.isPartialClone() {
		return r.historyIsTooLarge()
	}
	p, err := r.readPast(ctx, "")
	return err != nil || p.hidden
}

// LearnHistory adds the values of each secret file that git can show. Acquiring a copy does so too.
func (r *Repo) LearnHistory(ctx context.Context) error {
	_, err := r.readPast(ctx, "")
	return err
}

// readPast brings the cache up to date and learns its secrets. Unless packDir is "", it links the packs there.
func (r *Repo) readPast(ctx context.Context, packDir string) (*past, error) {
	if r.historyIsTooLarge() {
		return &past{hidden: true}, nil
	}
	p, err := r.currentPast(ctx)
	if err != nil {
		return nil, err
	}
	pool, err := r.pool()
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(pool, historyDir)
	lock, err := flock.Wait(ctx, filepath.Join(dir, slotLock), flock.Exclusive)
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	h, err := r.updateHistory(ctx, dir, p)
	if exitCode(err) > 0 && r.isPartialClone() { // it lacks old trees, so nobody can tell what its commits hold
		return &past{hidden: true}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read git's history: %w", err)
	}
	p.hidden = len(h.Tainted) > 0 || slices.ContainsFunc(p.index, func(d delta) bool { return r.Withheld().Hides(d.Path) })
	g := r.reading(filepath.Join(dir, objectsDir))
	if err := r.learnVersions(ctx, g, slices.AppendSeq(slices.Clip(p.index), maps.Keys(h.Secrets))); err != nil || p.hidden || packDir == "" {
		return p, err
	}
	for _, pack := range disk.Glob(filepath.Join(dir, objectsDir, "pack"), "pack-*") {
		err = errors.Join(err, os.Link(pack, filepath.Join(packDir, filepath.Base(pack))))
	}
	if err != nil { // the file system has no hard links
		err = errors.Join(disk.Remove(packDir), os.CopyFS(packDir, os.DirFS(filepath.Join(dir, objectsDir, "pack"))))
	}
	return p, err
}

func (r *Repo) currentPast(ctx context.Context) (*past, error) {
	p := &past{}
	var group errgroup.Group
	group.Go(func() error {
		p.head, p.state = r.checkoutState(ctx)
		return r.store.create()
	})
	group.Go(func() error {
		out, err := r.offline().listIndex(ctx, "--stage")
		p.index = parseListing(out, 1)
		return err
	})
	p.refs = r.refFiles(ctx)
	return p, errors.Join(group.Wait(), ctx.Err())
}

func (r *Repo) historyIsTooLarge() bool {
	var size int64
	for _, dir := range r.userObjects() {
		size += packedSize(dir)
	}
	return size > maxHistorySize
}

func (r *Repo) isPartialClone() bool {
	return slices.ContainsFunc(r.userObjects(), func(dir string) bool { return len(disk.Glob(dir, "pack/*.promisor")) > 0 })
}

func (r *Repo) userObjects() []string { return objectDirs(nil, filepath.Join(r.commonDir, objectsDir)) }

func packedSize(objects string) (size int64) {
	for _, pack := range disk.Glob(filepath.Join(objects, "pack"), "*.pack") {
		if info, err := os.Stat(pack); err == nil {
			size += info.Size()
		}
	}
	return size
}

var objectID = lazy.Regexp(`\b[0-9a-f]{40}(?:[0-9a-f]{24})?\b`)

// tips returns every id that a copy is told of.
func (p *past) tips() pathSet {
	ids := strings.Fields(p.head)
	for _, text := range slices.Concat(slices.Collect(maps.Values(p.refs)), slices.Collect(maps.Values(p.state))) {
		ids = append(ids, objectID().FindAllString(text, -1)...)
	}
	return newPathSet(ids)
}

// updateHistory reads and packs the commits that the cache in dir lacks.
func (r *Repo) updateHistory(ctx context.Context, dir string, p *past) (h history, err error) {
	objects, tips := filepath.Join(dir, objectsDir), p.tips()
	key := fmt.Sprintf("2 %q %q %q %q", r.Withheld().Hidden, r.Withheld().Denied, r.secretConfigs(), p.refs["shallow"])
	h.Secrets = map[delta]bool{} // gob leaves out an empty one
	if load(filepath.Join(dir, historyFile), &h) != nil || h.Key != key || !disk.IsDir(objects) {
		h = history{Key: key, Secrets: map[delta]bool{}}
		err := errors.Join(disk.Remove(filepath.Join(dir, historyFile)), disk.Remove(objects), disk.MakeDirs(filepath.Join(objects, "pack")))
		if err != nil {
			return h, err
		}
	}
	_ = os.Chtimes(dir, time.Time{}, time.Now()) // for the sweep
	fresh := slices.DeleteFunc(slices.Clone(tips), h.Tips.has)
	if len(fresh) == 0 && len(h.Tainted) == 0 {
		return h, nil
	}
	g := r.reading(objects)
	if fresh, _, err = g.lookUp(ctx, fresh, asCommit); err != nil {
		return h, err
	}
	read := h.Tips
	hidden := len(h.Tainted) > 0 && g.reaches(ctx, tips, h.Tainted) // the user may have dropped a stash, or rewritten history
	if hidden {
		read = slices.Concat(read, h.Tainted)
	}
	revisions := revisionRange(fresh, read)
	foundHidden, err := r.searchCommits(ctx, g, revisions, h.Secrets)
	if err != nil {
		return h, err
	}
	if hidden || foundHidden {
		h.Tainted = fresh
		return h, save(filepath.Join(dir, historyFile), &h)
	}
	if err := g.packCommits(ctx, objects, revisions); err != nil {
		return h, err
	}
	h.Tips = tips
	h.Tainted = nil
	size := packedSize(objects)
	return h, errors.Join(save(filepath.Join(dir, sizeFile), &size), save(filepath.Join(dir, historyFile), &h))
}
