// Package source reads a repository, and the dependencies installed for it, on behalf of models.
//
// It serves only regular text files and images inside the repository, a dependency or what the user
// has opened: never a secret file, nothing of .git, and nothing that ".." or a link
// leads out to. It also finds the instructions and skills that the user keeps elsewhere.
// It writes nothing and runs no program. Redacting secret values that
// appear in other files, and formatting results for a model, are left to its callers.
package source

import (
	"cmp"
	"context"
	"fmt"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/repo/charset"
	"bungyo/internal/repo/source/deps"
	"bungyo/internal/secret"
)

// Options say which tree to read.
type Options struct {
	Dir      string                                  // where the files are: the checkout or a copy
	Checkout string                                  // the user's checkout, where ignored dependencies are
	List     func(context.Context) ([]string, error) // the repository's files
	Env      []string
	Withheld *secret.Paths // nil withholds files by their names alone
	Deny     []string      // absolute paths, free of links, that are not served even as dependencies
	// Extra, if set, reports whether the user has opened a path outside the checkout, absolute and free of links.
	Extra func(path string) bool
	// Charsets, if set, returns the encodings that are declared for files of the repository.
	Charsets func(ctx context.Context, paths ...string) map[string]charset.Charset
	// OnLossy, if set, is warned of what a model was meant to get and did not: some characters of a file, or an import.
	OnLossy func(warning string)
	// Subdir is where in the repository the user works. UserDir is bungyo's configuration directory.
	// Without it, none of the user's own instructions and skills are read.
	Subdir, UserDir string
	// NoSkills leaves out all skills and custom commands.
	NoSkills bool
	// Out are the directories, absolute and free of links, behind the refs that begin with [OutPrefix].
	Out []string
	// Schemes resolve the refs that begin with their keys, such as "https://".
	Schemes map[string]Scheme
}

// Files is a repository's files as they are at each call. It is safe for concurrent use.
type Files struct {
	opts Options
}

// Open does no work.
func Open(opts Options) *Files {
	opts.Checkout = cmp.Or(opts.Checkout, opts.Dir)
	opts.Withheld = cmp.Or(opts.Withheld, new(secret.Paths))
	return &Files{opts: opts}
}

// In returns the same repository's files as a copy in dir has them.
func (f *Files) In(dir string, list func(context.Context) ([]string, error)) *Files {
	opts := f.opts
	opts.Dir = dir
	opts.List = list
	return Open(opts)
}

// List returns the paths of the repository's files.
func (f *Files) List(ctx context.Context) ([]string, error) { return f.opts.List(ctx) }

// ShownLossy reports that a model was given lossy text of a file.
func (f *Files) ShownLossy(path string) {
	f.warn(path + " is not UTF-8, nor all in a declared encoding, so models do not see some of its characters; " +
		charset.Advice(path) + " (or working-tree-encoding=, if git stores it as UTF-8)")
}

func (f *Files) warn(warning string) {
	if f.opts.OnLossy != nil {
		f.opts.OnLossy(warning)
	}
}

// An Excerpt is lines From to To of a file that has Total lines. For an empty file all three are 0.
type Excerpt struct {
	Path            string
	From, To, Total int
	Text            string // verbatim, but in UTF-8 with LF and no BOM, and with a placeholder for each blob
	Lossy           bool   // bytes that could not be decoded have become U+FFFD
	// Note says, in whole lines, what a reader of the text alone would miss.
	Note string
	// Image is set, in place of any lines, if the file is a picture.
	Image *event.Image
}

// A DirError reports that a ref names a directory, and what is in it.
type DirError struct {
	Path    string
	Entries []string // sorted names; those of directories end in a slash
}

func (e *DirError) Error() string {
	return fmt.Sprintf("%s is a directory; name a file in it (%s)", e.Path, cmp.Or(text.List(e.Entries, 20), "it has none"))
}

// A view serves one call. It lists the repository at most once, and only if it must.
type view struct {
	opts          *Options
	ctx           context.Context
	dir, checkout string // with links resolved
	list          func() ([]string, error)
	installed     *deps.Finder
	home          string
	holdsHome     bool
}
