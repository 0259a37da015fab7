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
	if outline.LanguageOf(doc.name) == outline.None {
		return nil, fmt.Errorf("%s is in a language without symbols; search it and give lines, as in %s:10-80", doc.name, doc.name)
	}
	file := v.outline(doc)
	found, fit := file.Find(symbol)
	if fit <= outline.Enclosing {
		if nested := file.Nested(symbol); nested != nil {
			found = nested
		}
	}
	if len(found) > 0 {
		return excerpts(doc, found), nil
	}
	if err := v.ctx.Err(); err != nil {
		return nil, err
	}
	if file.Cut > 0 {
		return nil, fmt.Errorf("%s is too large or dense to look for %s past line %d; search it and give lines", doc.name, symbol, file.Cut)
	}
	hint := file.Suggest(symbol)
	if dir, err := v.locate(path.Dir(doc.name)); err == nil {
		beside := slices.DeleteFunc(v.filesIn(dir), func(name string) bool { return name == doc.name })
		if found := v.declarations(beside, symbol); len(found) > 0 {
			hint = fmt.Sprintf("; did you mean %s#%s?", found[0].Path, symbol)
		}
	}
	return nil, fmt.Errorf("%s does not declare %s%s", doc.name, symbol, cmp.Or(hint, "; search for it"))
}

// symbolInDirectory looks in the directory's own files, and only then below it.
func (v *view) symbolInDirectory(dir place, symbol string) ([]Excerpt, error) {
	own := v.filesIn(dir)
	if found := v.declarations(own, symbol); len(found) > 0 {
		return found, nil
	}
	all, err := v.filesUnder(dir)
	if err != nil {
		return nil, err
	}
	if found := v.declarations(all, symbol); len(found) > 0 {
		return found, nil
	}
	if found := v.reexported(all, symbol, maxReexports); len(found) > 0 {
		return found, nil
	}
	if err := v.ctx.Err(); err != nil {
		return nil, err
	}
	var names []string
	for _, name := range own {
		// Only Go is cheap enough to parse for a suggestion.
		if outline.LanguageOf(name) != outline.Go || toolchain.ResemblesTest(name) {
			continue
		}
		if doc, err := v.load(name); err == nil {
			names = append(names, v.outline(doc).Names()...)
		}
	}
	hint := cmp.Or(text.Suggest(symbol, names), "; search for it")
	return nil, fmt.Errorf("found no declaration of %s in %s%s", symbol, dir.name, hint)
}

func (v *view) filesIn(dir place) []string {
	entries, _ := dir.entries()
	var names []string
	for _, e := range entries {
		if !e.IsDir() {
			names = append(names, dir.child(e).name)
		}
	}
	return names
}

// declarations returns the best matches for symbol among files.
func (v *view) declarations(files []string, symbol string) []Excerpt {
	var best []Excerpt
	bestFit := 0
	for _, doc := range v.parseAll(v.declaring(files, []string{outline.BareName(symbol)})) {
		found, fit := doc.outline.Find(symbol)
		if len(found) == 1 && !v.isOwnCode(doc.name) && isAlias(doc.excerpt(found[0].From, found[0].To)) {
			continue
		}
		if fit > 0 {
			fit += outline.Exact * v.priority(doc.name)
		}
		if fit > bestFit {
			best, bestFit = nil, fit
		}
		for _, e := range excerpts(doc.document, found) {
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

// A parsed value is a document with its outline.
type parsed struct {
	*document
	outline *outline.File
}

// declaring returns the files that look most as if they declare one of names.
// Searching is a hundred times cheaper than parsing.
func (v *view) declaring(files, names []string) []string {
	files = slices.DeleteFunc(slices.Clone(files), func(name string) bool { return outline.LanguageOf(name) == outline.None })
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = regexp.QuoteMeta(name)
	}
	m, err := newMatcher(strings.Join(quoted, "|"))
	if err != nil || len(names) == 0 {
		return nil
	}
	likelihood := map[string]int{}
	_, _ = v.scan(files, m, func(name string, _ int, line []byte) {
		for _, n := range names {
			likelihood[name] = max(likelihood[name], outline.Declares(outline.LanguageOf(name), line, n))
		}
	})
	files = slices.DeleteFunc(files, func(name string) bool { return likelihood[name] == 0 })
	slices.SortStableFunc(files, func(a, b string) int {
		return cmp.Or(likelihood[b]-likelihood[a], v.priority(b)-v.priority(a))
	})
	files = files[:min(len(files), maxSymbolFiles)]
	slices.Sort(files)
	return files
}

// parseAll leaves out the files that cannot be read.
func (v *view) parseAll(files []string) []parsed {
	docs := make([]parsed, len(files))
	inParallel(v.ctx, len(files), func() func(int) {
		return func(i int) {
			if doc, err := v.load(files[i]); err == nil {
				docs[i] = parsed{doc, v.outline(doc)}
			}
		}
	})
	return slices.DeleteFunc(docs, func(p parsed) bool { return p.document == nil })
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
