package source

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"bungyo/internal/repo/source/outline"
	"bungyo/internal/repo/toolchain"
)

// Limits on looking for a name in a spec that no briefed file can see.
const (
	maxNamed          = 40   // names
	maxNamedFiles     = 2000 // files searched
	maxDeclaringFiles = 2    // files that declare it; with more, the name is too ambiguous
)

// named returns the declarations of the identifiers in spec. They are looked up as
// the briefed files would see them, and failing that in the files nearest to those.
func (x *index) named(spec string, homes []string) []declaration {
	var found []declaration
	var unknown [][]string
	for _, names := range identifiers(spec) {
		var decls []declaration
		for i := 0; decls == nil && i < len(homes); i++ {
			decls = x.chain(homes[i], names)
		}
		found = append(found, decls...)
		if decls == nil && len(unknown) < maxNamed {
			unknown = append(unknown, names)
		}
	}
	if unknown == nil {
		return found
	}
	var last []string
	for _, names := range unknown {
		last = append(last, names[len(names)-1])
	}
	files := x.view.declaring(x.nearby(homes, slices.Concat(unknown...)), last)
	for _, names := range unknown {
		found = append(found, x.unambiguous(files, names, cmp.Or(homes...))...)
	}
	return found
}

// unambiguous returns the declarations of a name in the files nearest to home, if those are few.
func (x *index) unambiguous(files, names []string, home string) []declaration {
	var found []declaration
	declaring, nearest := 0, 0
	for _, file := range files {
		decls := x.declared([]string{file}, names[len(names)-1], func(d *outline.Decl) bool {
			if len(names) == 1 {
				return d.Kind != outline.Field && (!d.Member || strings.ContainsFunc(d.Name[1:], isWordBoundary))
			}
			qualifier := names[len(names)-2]
			inModule := stem(path.Base(file)) == qualifier || path.Base(path.Dir(file)) == qualifier
			ownedByModule := !d.Member && inModule
			return outline.BareName(d.Owner) == qualifier || ownedByModule
		})
		nearness := sharedParts(parent(file), parent(home))
		if decls == nil || nearness < nearest {
			continue
		}
		if nearness > nearest {
			found, declaring, nearest = nil, 0, nearness
		}
		found, declaring = append(found, decls...), declaring+1
	}
	if declaring > maxDeclaringFiles {
		return nil
	}
	return found
}

// identifiers returns the words of prose that are written as code: in backticks, dotted, called,
// in snake or camel case, or capitalised inside a sentence.
func identifiers(prose string) [][]string {
	var all [][]string
	seen := map[string]bool{}
	for i, part := range strings.Split(prose, "`") {
		startsSentence := i == 0
		// Japanese puts no space around a name.
		for word := range strings.FieldsFuncSeq(part, func(r rune) bool { return unicode.IsSpace(r) || r > unicode.MaxLatin1 }) {
			for _, use := range outline.UsesIn(word) {
				name := strings.Join(use.Names, ".")
				capitalInSentence := !startsSentence && unicode.IsUpper(rune(name[0]))
				isCode := i%2 == 1 || len(use.Names) > 1 || strings.Contains(word, name+"(") ||
					strings.ContainsFunc(name[1:], isWordBoundary) || capitalInSentence
				if isCode && len(name) > 2 && !seen[name] && outline.LanguageOf(name) == outline.None && !strings.Contains(word, "/") {
					seen[name] = true
					all = append(all, use.Names)
				}
			}
			startsSentence = strings.ContainsAny(word[len(word)-1:], ".!?-*")
		}
	}
	return all
}

// isWordBoundary reports whether r joins two words of an identifier.
func isWordBoundary(r rune) bool { return r == '_' || unicode.IsUpper(r) }

// nearby returns the source files that are named for one of names, or in a directory that is,
// then those closest to homes.
func (x *index) nearby(homes, names []string) []string {
	plain := strings.NewReplacer("_", "", "-", "")
	wanted := map[string]bool{}
	for _, name := range names {
		wanted[plain.Replace(strings.ToLower(name))] = true
	}
	languages := map[outline.Language]bool{}
	for _, home := range homes {
		languages[outline.LanguageOf(home)] = true
	}
	var files []string
	seen := map[string]bool{}
	add := func(file string) {
		inLanguage := homes == nil || languages[outline.LanguageOf(file)]
		if len(files) < maxNamedFiles && !seen[file] && inLanguage && !toolchain.ResemblesTest(file) && x.view.isOwnCode(file) {
			seen[file] = true
			files = append(files, file)
		}
	}
	for _, file := range x.files {
		if wanted[plain.Replace(strings.ToLower(stem(path.Base(file))))] || wanted[path.Base(parent(file))] {
			add(file)
		}
	}
	for dirs, more := slices.Clone(homes), true; more && len(files) < maxNamedFiles; {
		more = false
		for i := range dirs {
			if dirs[i] = path.Dir(dirs[i]); dirs[i] != "." {
				more = true
				for _, file := range under(x.files, dirs[i]) {
					add(file)
				}
			}
		}
	}
	for _, file := range x.files {
		add(file)
	}
	slices.Sort(files)
	return files
}
