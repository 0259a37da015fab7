package workspace

import (
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"bungyo/internal/disk"
)

// An entry is a name in a directory.
type entry struct {
	name string
	kind byte
}

const (
	kindDir   = 'd'
	kindFile  = 'f' // or link
	kindOther = 'o'
)

func (e entry) isDir() bool { return e.kind == kindDir }

// A listing is a directory's entries, each as its kind, its name and a slash.
// It is valid while the directory has the stamp.
type listing struct {
	Path, Entries string
	Stamp         stamp
}

// listings spare a walk reading the directories that have not changed since the
// last one. Snapshots do without them. A nil *listings reads every directory.
type listings struct {
	old   map[string]listing
	began time.Time

	mu     sync.Mutex
	seen   []listing
	missed bool
}

const (
	listingsFile = "listings"
	minListings  = 200 // fewer directories are quicker to read than to remember
)

func (r *Repo) loadListings() *listings {
	var saved []listing
	if load(r.state(listingsFile), &saved) != nil {
		saved = nil
	}
	l := &listings{old: make(map[string]listing, len(saved)), began: time.Now()}
	for _, dir := range saved {
		l.old[dir.Path] = dir
	}
	return l
}

func (r *Repo) saveListings(l *listings) {
	if l.missed && len(l.seen) >= minListings && touch(r.state(rootFile), r.root) == nil {
		_ = save(r.state(listingsFile), &l.seen) // only a cache
	}
}

// read returns the entries of an open directory.
func (l *listings) read(fd int, path string) (_ []entry, err error) {
	now := listing{Path: path}
	var st unix.Stat_t
	known := false
	if l != nil && unix.Fstat(fd, &st) == nil {
		now.Stamp = stampOf(&st).trusted(l.began)
		known = now.Stamp != stamp{} && now.Stamp == l.old[path].Stamp
	}
	if known {
		now.Entries = l.old[path].Entries
	} else if now.Entries, err = readEntries(fd, path); err != nil {
		return nil, err
	}
	if l != nil {
		l.mu.Lock()
		l.seen, l.missed = append(l.seen, now), l.missed || !known
		l.mu.Unlock()
	}
	entries := make([]entry, 0, strings.Count(now.Entries, "/"))
	for e := range strings.SplitSeq(now.Entries, "/") {
		if e != "" {
			entries = append(entries, entry{e[1:], e[0]})
		}
	}
	return entries, nil
}

func readEntries(fd int, path string) (string, error) {
	own, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return "", err
	}
	f := os.NewFile(uintptr(own), path)
	defer f.Close()
	found, err := f.ReadDir(-1)
	var entries strings.Builder
	for _, e := range found {
		switch e.Type() {
		case fs.ModeDir:
			entries.WriteByte(kindDir)
		case 0, fs.ModeSymlink:
			entries.WriteByte(kindFile)
		default:
			entries.WriteByte(kindOther)
		}
		entries.WriteString(e.Name())
		entries.WriteByte('/')
	}
	return entries.String(), disk.UnlessMissing(err)
}
