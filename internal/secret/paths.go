package secret

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
)

// Paths says which files of one checkout are withheld. Names are absolute, or relative to the
// checkout. The zero value withholds what [IsFile] names. It is safe for concurrent use.
type Paths struct {
	Root string
	// Hidden and Denied hold globs, absolute or relative to Root. Each also covers all below what it matches.
	// Both are kept from models and commands, but commands keep what Spared accepts of Denied.
	Hidden, Denied []string
	Spared         func(name string) bool

	written  []string // Hidden, before [Paths.Anchor]
	ordinary sync.Map // tracked files that have a secret file's name, and no secret in them
	moved    sync.Map // the former name of each file that [Paths.Follow] was told of
}

// Follow treats a file that the user has moved as it was treated under its former name.
func (p *Paths) Follow(former, name string) { p.moved.Store(name, former) }

func (p *Paths) formerName(name string) string {
	if former, ok := p.moved.Load(name); ok {
		return former.(string)
	}
	return name
}

// Refuses reports whether the tools must neither read nor write a file.
func (p *Paths) Refuses(name string) bool {
	name = p.formerName(name)
	_, ordinary := p.ordinary.Load(name)
	isSecret := !ordinary && IsFile(name)
	return isSecret || p.Matches(name)
}

// Matches reports whether one of the user's globs covers a path.
func (p *Paths) Matches(name string) bool {
	return p.covers(p.Hidden, name) || p.covers(p.Denied, name)
}

// Hides reports whether commands must not find a path, even as a stand-in.
func (p *Paths) Hides(name string) bool {
	name = p.formerName(name)
	if p.covers(p.Hidden, name) {
		return true
	}
	if !p.covers(p.Denied, name) {
		return false
	}
	// A project cannot start without its settings, and a template holds nothing.
	if isSettings(strings.ToLower(path.Base(name))) || isTemplate(name) {
		return false
	}
	return p.Spared == nil || !p.Spared(name)
}

func (p *Paths) covers(globs []string, name string) bool {
	if len(globs) == 0 || name == "." {
		return false
	}
	// Many file systems ignore letter case and the Unicode form.
	root, name := folded(p.Root), folded(name)
	relative := strings.TrimPrefix(name, root+"/")
	return slices.ContainsFunc(globs, func(glob string) bool {
		glob = strings.TrimSuffix(folded(glob), "/**") + "/**"
		if path.IsAbs(glob) && !path.IsAbs(name) {
			return doublestar.MatchUnvalidated(glob, path.Join(root, name))
		}
		if path.IsAbs(glob) {
			return doublestar.MatchUnvalidated(glob, name)
		}
		return !path.IsAbs(relative) && doublestar.MatchUnvalidated(glob, relative)
	})
}

func folded(name string) string { return strings.ToLower(norm.NFC.String(name)) }

// Judge looks at the content of a tracked file with a secret file's name. It is an ordinary file for as long
// as it is in a format that is understood and has no secret, like an .npmrc that names only a registry.
func (p *Paths) Judge(name string, content []byte, secrets *Set) {
	base, text := strings.ToLower(path.Base(name)), decode(content)
	understood := isSettings(base) || isCertificate(base, text) || among(".json .yml .yaml .toml .properties")(path.Ext(base))
	if understood && secrets.Redact(text) == text {
		p.ordinary.Store(name, true)
	} else {
		p.ordinary.Delete(name)
	}
}
