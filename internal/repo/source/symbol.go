package source

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"bungyo/internal/base/text"
	"bungyo/internal/repo/source/outline"
	"bungyo/internal/repo/toolchain"
)

// The most files that are parsed to find a symbol in a directory.
const maxSymbolFiles = 40

func (v *view) symbol(doc *document, symbol string) ([]Excerpt, error) {
	if !outline.Supports(doc.name) {
		return nil, fmt.Errorf("%s is in a language without symbols; search it and give lines, as in %s:10-80", doc.name, doc.name)
	}
	file := doc.outline(v.ctx)
	found, fit := file.Find(symbol)
	if fit <= outline.Enclosing {
		if nested := file.Nested(symbol); nested != nil {
			found = nested
		}
	}
	if len(found) > 0 {
		all := excerpts(doc, found)
		if members := file.Members(symbol); fit == outline.Exact && len(members) > 0 {
			all[0].Note += "[The file also declares " + text.List(members, 5) + ".]\n"
		}
		return all, nil
	}
	if err := v.ctx.Err(); err != nil {
		return nil, err
	}
	if file.Cut > 0 {
		return nil, fmt.Errorf("%s is too large or dense to look for %s past line %d; search it and give lines", doc.name, symbol, file.Cut)
	}
	hint := outline.Suggest(symbol, file.Decls)
	if dir, err := v.locate(path.Dir(doc.name)); err == nil {
		beside := slices.DeleteFunc(v.filesIn(dir), func(name string) bool { return name == doc.name })
		if found := v.declarations(beside, symbol); len(found) > 0 {
			hint = fmt.Sprintf("; did you mean %s#%s?", found[0].Path, symbol)
		}
	}
	return nil, fmt.Errorf("%s does not declare %s%s", doc.name, symbol, cmp.Or(hint, "; search for it"))
}

func (v *view) symbolInDirectory(dir place, symbol string) ([]Excerpt, error) {
	found, err := v.declaredIn(dir, symbol, maxReexports)
	if len(found) > 0 {
		return found, nil
	}
	return nil, cmp.Or(err, v.ctx.Err(), fmt.Errorf("found no declaration of %s in %s; search for it", symbol, dir.name))
}

// declaredIn looks in a file, or in a directory's own files, then below it, and then through at most hops re-exports.
func (v *view) declaredIn(p place, symbol string, hops int) (found []Excerpt, err error) {
	files := []string{p.name}
	if p.dir {
		if found = v.declarations(v.filesIn(p), symbol); len(found) > 0 {
			return found, nil
		}
		files, err = v.filesUnder(p)
	}
	if found = v.declarations(files, symbol); len(found) == 0 && hops > 0 {
		found = v.reexported(files, symbol, hops-1)
	}
	return found, err
}

// filesIn returns the paths of what is in a directory itself.
func (v *view) filesIn(dir place) (files []string) {
	entries, _ := dir.entries() // what cannot be listed declares nothing
	for _, e := range entries {
		files = append(files, dir.child(e).name)
	}
	return files
}

// declarations returns the best matches for symbol among files.
func (v *view) declarations(files []string, symbol string) []Excerpt {
	var best []Excerpt
	bestFit := 0
	for _, name := range v.declaring(files, outline.BareName(symbol)) {
		doc, err := v.load(name)
		if err != nil || v.ctx.Err() != nil {
			continue
		}
		found, fit := doc.outline(v.ctx).Find(symbol)
		if len(found) == 1 && !v.isOwnCode(name) && isAlias(doc.excerpt(found[0].From, found[0].To)) {
			continue
		}
		if fit > 0 {
			fit += outline.Exact * v.priority(doc.name)
		}
		if fit > bestFit {
			best, bestFit = nil, fit
		}
		for _, e := range excerpts(doc, found) {
			if fit == bestFit && !slices.ContainsFunc(best, func(other Excerpt) bool { return other.Text == e.Text }) {
				best = append(best, e)
			}
		}
	}
	return best
}

// priority is low for a test, and high for the type declarations of a
// package that also ships the same code in several builds.
func (v *view) priority(name string) int {
	switch {
	case toolchain.ResemblesTest(name):
		return 0
	case strings.HasSuffix(name, ".d.ts") && !v.isOwnCode(name):
		return 2
	}
	return 1
}

// declaring returns the files that look most as if they declare a symbol with no owner.
// Searching is a hundred times cheaper than parsing.
func (v *view) declaring(files []string, symbol string) []string {
	files = slices.DeleteFunc(slices.Clone(files), func(name string) bool { return !outline.Supports(name) })
	m, err := newMatcher(`(?:^|\W)` + regexp.QuoteMeta(symbol) + `(?:\W|$)`)
	if err != nil {
		return nil
	}
	likelihood := map[string]int{}
	_, _ = v.scan(files, m, func(name string, _ int, line []byte) {
		likelihood[name] = max(likelihood[name], 1+outline.Likelihood(name, string(line), symbol)) // any mention counts a little
	})
	files = slices.DeleteFunc(files, func(name string) bool { return likelihood[name] == 0 })
	slices.SortStableFunc(files, func(a, b string) int {
		return cmp.Or(likelihood[b]-likelihood[a], v.priority(b)-v.priority(a))
	})
	files = files[:min(len(files), maxSymbolFiles)]
	slices.Sort(files)
	return files
}

// excerpts joins declarations that touch or overlap, as overloads do.
func excerpts(doc *document, decls []outline.Decl) []Excerpt {
	var all []Excerpt
	for _, d := range decls {
		if n := len(all) - 1; n >= 0 && d.From <= all[n].To+1 {
			all[n] = doc.excerpt(min(all[n].From, d.From), max(all[n].To, d.To))
		} else {
			all = append(all, doc.excerpt(d.From, d.To))
		}
	}
	return all
}
