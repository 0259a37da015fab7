package outline

import (
	"regexp"
	"slices"
	"strings"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/text"
)

// How well a symbol fits the declarations that were found for it; 0 is not at all.
const (
	Enclosing = iota + 1 // it is a field or variant, and they are its type
	Partial              // it leaves out their owner, or adds a package
	Exact
)

var packageClause = lazy.Regexp(`(?m)^package ([\w.]+)`)

// Find returns the declarations that fit symbol best: Name, Type.Method, Class::method or (*T).Method.
func (f *File) Find(symbol string) (found []Decl, fit int) {
	symbol = dotted(symbol)
	if found = f.where(func(d Decl) bool { return d.Name == symbol }); found != nil {
		return found, Exact
	}
	found = f.where(func(d Decl) bool { return strings.HasSuffix(d.Name, "."+symbol) })
	if clause := packageClause().FindStringSubmatch(f.code); found == nil && clause != nil {
		found = f.where(func(d Decl) bool { return join(clause[1], d.Name) == symbol })
	}
	if found != nil {
		// A class comes with its constructors.
		return slices.DeleteFunc(slices.Clone(found), func(d Decl) bool {
			return slices.ContainsFunc(found, func(outer Decl) bool { return outer.kind == class && d.Name == join(outer.Name, symbol) })
		}), Partial
	}
	if owner, member, ok := strings.Cut(symbol, "Companion."); ok { // in Kotlin, its members are listed as the class's
		return f.Find(owner + member)
	}
	if dot := strings.LastIndexByte(symbol, '.'); dot > 0 {
		owners, _ := f.Find(symbol[:dot])
		for _, d := range owners {
			names := words().FindAllString(f.code[f.offset(d.From):f.offset(d.To+1)], -1)
			if d.kind != function && slices.Contains(names, symbol[dot+1:]) {
				return []Decl{d}, Enclosing
			}
		}
	}
	return nil, 0
}

// Members returns the full names of the members of other declarations that have this name.
func (f *File) Members(name string) (names []string) {
	for _, d := range f.Decls {
		if strings.HasSuffix(d.Name, "."+name) && d.Name != join(name, name) { // which is a constructor
			names = append(names, d.Name)
		}
	}
	return names
}

func (f *File) where(keep func(Decl) bool) (decls []Decl) {
	for _, d := range f.Decls {
		if keep(d) {
			decls = append(decls, d)
		}
	}
	return decls
}

// Nested finds a function or class that is declared inside a function: inner, or outer.inner.
// It goes by the look of the first line, alike in every language.
func (f *File) Nested(symbol string) (found []Decl) {
	symbol = dotted(symbol)
	owners := []Decl{{From: 1, To: f.line(len(f.code))}}
	if dot := strings.LastIndexByte(symbol, '.'); dot > 0 {
		var fit int
		if owners, fit = f.Find(symbol[:dot]); fit <= Enclosing {
			owners = f.Nested(symbol[:dot])
		}
	}
	name := BareName(symbol)
	literal := regexp.QuoteMeta(name)
	declaration, err := regexp.Compile(`(?m)^[ \t#]+(?:@.*\n[ \t]*)*(?:.*\b(?:def|function\*?|fn|func|fun|class|struct|define) +` +
		literal + `\b|(?:\w+ +)?` + literal + `\b[^=(.\n]*=.*(?:=>|\b(?:function|func|lambda)\b))`)
	if err != nil || name == "" {
		return nil
	}
	for _, owner := range owners {
		from, to := f.offset(owner.From), f.offset(owner.To+1)
		for _, at := range declaration.FindAllStringIndex(f.code[from:to], -1) {
			s := f.statement(f.skipSpace(from+at[0]), to, ';')
			found = append(found, Decl{Name: name, From: f.line(s.first), To: f.line(s.end - 1), kind: function})
		}
	}
	return found
}

// Likelihood guesses from one line of a file whether it declares name: 0 if it does not, 1 if it may as a member
// of something, and 2 if it likely does.
func Likelihood(file, line, name string) int {
	language := languageOf(file)
	head := plain(strings.TrimSpace(line), language.layout)
	if strings.HasSuffix(head, "{") {
		head += "}"
	}
	for i, rules := range [][]rule{language.declarations, language.members, groupMembers} {
		_, names := match(rules, head)
		if slices.ContainsFunc(names, func(found string) bool { return BareName(found) == name }) {
			return max(2-i, 1)
		}
	}
	return 0
}

// decoration is what people write around a symbol: type arguments, parameters, and the marks of a Go receiver.
var decoration = lazy.Regexp(`\b<[^.]*>|\b\[[^.]*\]|\b\([^()]*\)$|[()*]`)

// dotted turns the ways of writing a symbol into Owner.Name.
func dotted(symbol string) string {
	if text.ContainsAny(symbol, "operator", "`") {
		return separators.Replace(symbol)
	}
	symbol = decoration().ReplaceAllString(symbol, "")
	// "func Name", "class Name"
	return separators.Replace(symbol[strings.LastIndexByte(symbol, ' ')+1:])
}

// BareName returns symbol without its owner.
func BareName(symbol string) string {
	symbol = dotted(symbol)
	return symbol[strings.LastIndexByte(symbol, '.')+1:]
}

// Suggest returns "; did you mean X?" for the declaration nearest to symbol, or "".
func Suggest(symbol string, decls []Decl) string {
	var full, bare []string
	for _, d := range decls {
		full = append(full, d.Name)
		bare = append(bare, BareName(d.Name))
	}
	if hint := text.Suggest(dotted(symbol), full); hint != "" {
		return hint
	}
	if i := slices.Index(bare, text.Nearest(BareName(symbol), bare)); i >= 0 {
		return "; did you mean " + full[i] + "?"
	}
	return ""
}
