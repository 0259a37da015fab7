package workspace

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"bungyo/internal/base/disk"
)

// A tree stays in the store for as long as a ref names it.
const (
	recentRefs = "refs/recent" // expire a week after the tree was last used
	heldRefs   = "refs/held"   // in a directory for each holder, until that is released
	keptRefs   = "refs/kept"   // written by earlier versions, which did not say for whom; they never expire
)

// ErrNotStored says that a tree has been pruned, or that the store was deleted.
var ErrNotStored = errors.New("no longer stored")

// Keep protects trees from pruning until their holder, such as a session, is released.
func (r *Repo) Keep(holder string, trees ...Tree) error {
	for _, tree := range trees {
		err := r.store.use(tree)
		if err == nil {
			err = r.store.mark(refsOf(holder), tree)
		}
		if err != nil {
			return fmt.Errorf("keep the work of %s: %w", holder, err)
		}
	}
	return nil
}

// Release gives up all that was kept for a holder. A later sweep frees what no other holder keeps.
func (r *Repo) Release(holder string) error {
	return disk.Remove(filepath.Join(r.store.path, refsOf(holder)))
}

// refsOf returns the directory of a holder's refs. Git would reject many names, so it has a hash.
func refsOf(holder string) string {
	return fmt.Sprintf("%s/%.8x", heldRefs, sha256.Sum256([]byte(holder)))
}

// isKept reports whether the store at a path keeps a tree for anybody. The tree "*" stands for any.
func isKept(store string, tree Tree) bool {
	return len(disk.Glob(store, heldRefs+"/*/"+string(tree), keptRefs+"/"+string(tree))) > 0
}

// use checks that the trees are in the store, and protects them from pruning for another week.
func (s *store) use(trees ...Tree) error {
	for _, tree := range trees {
		if tree == "" || strings.Trim(string(tree), "0123456789abcdef") != "" {
			return fmt.Errorf("%q is not the id of a snapshot", tree)
		}
		if os.Chtimes(s.ref(recentRefs, tree), time.Time{}, time.Now()) == nil {
			continue
		}
		if !isKept(s.path, tree) {
			return fmt.Errorf("snapshot %.12s is %w in %s", tree, ErrNotStored, s.path)
		}
		if err := s.mark(recentRefs, tree); err != nil {
			return err
		}
	}
	return nil
}

func (s *store) ref(kind string, tree Tree) string { return filepath.Join(s.path, kind, string(tree)) }

func (s *store) mark(kind string, tree Tree) error {
	return touch(s.ref(kind, tree), string(tree)+"\n")
}
