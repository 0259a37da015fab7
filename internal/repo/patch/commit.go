package patch

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
)

// change returns the net effect on n, or "" if there is none.
func (n *node) change() Kind {
	isFile := n.exists && !n.mode.IsDir()
	switch {
	case n.existed && !isFile:
		return Delete
	case !n.existed && isFile:
		return Add
	case isFile && (n.content != n.old || n.mode != n.oldMode):
		return Update
	}
	return ""
}

func (t *tree) commit() (changes []Change, err error) {
	nodes := slices.DeleteFunc(t.order, func(n *node) bool { return n.change() == "" })
	if len(nodes) == 0 {
		return nil, fmt.Errorf("%w: the files already read that way", ErrNoChange)
	}
	for _, n := range nodes {
		if n.source, err = n.charset.Encode(n.content, n.source); err != nil && n.change() != Delete {
			return nil, refusal(n.path, err)
		}
		changes = append(changes, Change{n.path, n.change()})
	}
	tx := transaction{root: t.root, aside: ".bungyo-patch-" + rand.Text()}
	if err := tx.run(nodes); err != nil {
		if undoErr := tx.rollBack(); undoErr != nil {
			return nil, fmt.Errorf("writing failed (%w) and so did putting the files back (%w); the originals are in %s", err, undoErr, tx.aside)
		}
		return nil, fmt.Errorf("nothing was changed, because writing failed: %w", err)
	}
	_ = t.root.RemoveAll(tx.aside) // a failure does not affect the patch
	for _, n := range nodes {
		if n.change() == Delete {
			t.prune(path.Dir(n.path))
		}
	}
	return changes, nil
}

// prune removes the directories that a deletion left empty, as git does.
func (t *tree) prune(dir string) {
	for dir != "." && t.root.Remove(dir) == nil {
		dir = path.Dir(dir)
	}
}

// A transaction moves the old files aside and then writes the new ones. Each step can be taken back, even on a full disk.
type transaction struct {
	root  *os.Root
	aside string
	undo  []func() error
}

func (tx *transaction) run(nodes []*node) error {
	if err := tx.makeDirs(tx.aside); err != nil {
		return err
	}
	for i, n := range nodes {
		if !n.existed {
			continue
		}
		backup := path.Join(tx.aside, strconv.Itoa(i))
		if err := tx.root.Rename(n.path, backup); err != nil {
			return err
		}
		tx.undo = append(tx.undo, func() error { return tx.root.Rename(backup, n.path) })
	}
	for _, n := range nodes {
		if n.change() == Delete {
			continue
		}
		if err := tx.write(n); err != nil {
			return err
		}
	}
	return nil
}

func (tx *transaction) write(n *node) error {
	if err := tx.makeDirs(path.Dir(n.path)); err != nil {
		return err
	}
	f, err := tx.root.OpenFile(n.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	if err != nil {
		return err
	}
	tx.undo = append(tx.undo, func() error { return tx.root.RemoveAll(n.path) })
	if _, err = f.WriteString(n.source); err == nil && n.mode != 0 {
		err = f.Chmod(n.mode)
	}
	return errors.Join(err, f.Close())
}

func (tx *transaction) makeDirs(dir string) error {
	if _, err := tx.root.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := tx.makeDirs(path.Dir(dir)); err != nil {
		return err
	}
	if err := tx.root.Mkdir(dir, 0o777); err != nil {
		return err
	}
	tx.undo = append(tx.undo, func() error { return tx.root.Remove(dir) })
	return nil
}

func (tx *transaction) rollBack() (err error) {
	for _, undo := range slices.Backward(tx.undo) {
		err = errors.Join(err, undo())
	}
	return err
}
