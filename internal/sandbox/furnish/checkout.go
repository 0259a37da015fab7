package furnish

import (
	"context"
	"os"
	"path/filepath"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/envvar"
	"bungyo/internal/sandbox"
)

// Relocate returns the environment for another checkout, to, of the repository at from. Paths lead into that one,
// and so do the editable installs of Python environments that lie outside both.
func Relocate(environ []string, from, to string) []string {
	j := job{user: newUser(environ), Room: &sandbox.Room{View: sandbox.View{Root: from}}}
	env := envvar.Map{}
	for name, value := range j.user.env {
		env[name] = abspath.Relocate(value, from, to)
	}
	for _, dir := range j.editableSources() {
		env.Prepend("PYTHONPATH", ":", to+dir[len(from):])
	}
	return env.List()
}

// Transplant makes the installed packages at name, in the checkout from, work in the checkout to. Files are shared by
// hard links where they can be, so they must only ever be shown through a View. skip is given paths like name.
func Transplant(ctx context.Context, from, to, name string, skip func(name string) bool) error {
	root, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	m := mirror{from: from, to: to, hardLink: true, withholds: skip}
	return m.sync(ctx, filepath.Join(from, name), root, name, mirrorScope{dependencies: true})
}
