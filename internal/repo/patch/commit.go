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

func (t *tree) commit() ([]Change, error) {
	nodes := slices.DeleteFunc(t.order, func(n *node) bool { return n.change() == "" })
	if len(nodes) == 0 {
		return nil, fmt.Errorf("%w: the files already read that way", ErrNoChange)
	}
	encoded := map[*node]string{}
	for _, n := range nodes {
		content, err := n.charset.Encode(n.content, n.source)
		if err != nil && n.change() != Delete {
			return nil, refusal(n.path, err)
		}
		encoded[n] = content
	}
	tx := transaction{root: t.root, encoded: encoded, stage: ".bungyo-patch-" + rand.Text()}
	if err := tx.run(nodes); err != nil {
		if undoErr := tx.rollBack(); undoErr != nil {
			return nil, fmt.Errorf("writing failed (%w) and so did putting the files back (%w); the originals are in %s", err, undoErr, tx.stage)
		}
		tx.clean()
		return nil, fmt.Errorf("nothing was changed, because writing failed: %w", err)
	}
	tx.clean()
	var changes []Change
	for _, n := range nodes {
		changes = append(changes, Change{n.path, n.change()})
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

// A transaction writes all new contents aside, where a full disk does no harm,
// and then swaps them in by renames, each of which can be taken back.
type transaction struct {
	root    *os.Root
	encoded map[*node]string
	stage   string
	undo    []func() error
}

func (tx *transaction) run(nodes []*node) error {
	if err := tx.root.Mkdir(tx.stage, 0o700); err != nil {
		return err
	}
	aside := func(prefix string, i int) string { return path.Join(tx.stage, prefix+strconv.Itoa(i)) }
	for i, n := range nodes {
		if n.change() != Delete {
			if err := tx.write(aside("new", i), n); err != nil {
				return err
			}
		}
	}
	for i, n := range nodes {
		if n.existed {
			if err := tx.rename(n.path, aside("old", i)); err != nil {
				return err
			}
		}
	}
	for i, n := range nodes {
		if n.change() == Delete {
			continue
		}
		if err := tx.makeDirs(path.Dir(n.path)); err != nil {
			return err
		}
		if err := tx.rename(aside("new", i), n.path); err != nil {
			return err
		}
	}
	return nil
}

func (tx *transaction) write(name string, n *node) error {
	if err := tx.root.WriteFile(name, []byte(tx.encoded[n]), 0o666); err != nil || n.mode == 0 {
		return err
	}
	return tx.root.Chmod(name, n.mode)
}

func (tx *transaction) rename(from, to string) error {
	if err := tx.root.Rename(from, to); err != nil {
		return err
	}
	tx.undo = append(tx.undo, func() error { return tx.root.Rename(to, from) })
	return nil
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

func (tx *transaction) rollBack() error {
	var errs []error
	for _, undo := range slices.Backward(tx.undo) {
		errs = append(errs, undo())
	}
	return errors.Join(errs...)
}

// clean removes the staging directory. A failure here does not affect the patch, so it is ignored.
func (tx *transaction) clean() { _ = tx.root.RemoveAll(tx.stage) }
