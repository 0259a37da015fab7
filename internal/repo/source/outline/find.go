package outline

import (
	"slices"
	"strings"

	"bungyo/internal/base/text"
)

// How well a symbol fits the declarations that were found for it; 0 is not at all.
const (
	Enclosing = iota + 1 // it is a field or variant, and they are its type
	Partial              // it leaves out their owner, or adds a package
	Exact
)

// Find returns the declarations that fit symbol best: Name, Type.Method, Class::method or (*T).Method.
func (f *File) Find(symbol string) (found []Decl, fit int) {
	symbol = dotted(symbol)
	if found = f.where(func(d Decl) bool { return d.FullName() == symbol }); found != nil {
		return found, Exact
	}
	found = f.where(func(d Decl) bool {
		withPackage := f.Package != "" && join(f.Package, d.FullName()) == symbol
		return withPackage || strings.HasSuffix(d.FullName(), "."+symbol)
	})
	if found != nil {
		// A class comes with its constructors.
		return slices.DeleteFunc(slices.Clone(found), func(d Decl) bool {
			return slices.ContainsFunc(found, func(outer Decl) bool { return outer.Kind == Type && outer.FullName() == d.Owner })
		}), Partial
	}
	if dot := strings.LastIndexByte(symbol, '.'); dot > 0 {
		owners, _ := f.Find(symbol[:dot])
		for _, d := range owners {
			if d.Kind != Func && slices.ContainsFunc(f.Uses(d.From, d.To), func(u Use) bool { return slices.Contains(u.Names, symbol[dot+1:]) }) {
				return []Decl{d}, Enclosing
			}
		}
	}
	return nil, 0
}

func (f *File) where(keep func(Decl) bool) []Decl {
	var decls []Decl
	for _, d := range f.Decls {
		if keep(d) {
			decls = append(decls, d)
		}
	}
	return decls
}

// dotted turns the ways of writing a symbol into Owner.Name.
func dotted(symbol string) string {
	symbol = strings.ReplaceAll(symbol, "::", ".")
	if strings.Contains(symbol, "operator") {
		return strings.ReplaceAll(symbol, " ", "")
	}
	if open := strings.LastIndexByte(symbol, '('); open > 0 && strings.HasSuffix(symbol, ")") {
		symbol = symbol[:open]
	}
	depth := 0
	symbol = strings.Map(func(r rune) rune {
		switch r {
		case '<', '[':
			depth++
		case '>', ']':
			depth--
		case '(', ')', '*':
		default:
			if depth == 0 {
				return r
			}
		}
		return -1
	}, symbol)
	// "func Name", "class Name"
	return symbol[strings.LastIndexByte(symbol, ' ')+1:]
}

// BareName returns symbol without its owner.
func BareName(symbol string) string {
	symbol = dotted(symbol)
	return symbol[strings.LastIndexByte(symbol, '.')+1:]
}

// Names returns the full name of each declaration.
func (f *File) Names() []string {
	names := make([]string, len(f.Decls))
	for i, d := range f.Decls {
		names[i] = d.FullName()
	}
	return names
}

// Suggest returns "; did you mean X?" for the declaration nearest to symbol, or "".
func (f *File) Suggest(symbol string) string {
	if hint := text.Suggest(dotted(symbol), f.Names()); hint != "" {
		return hint
	}
	var bare []string
	for _, d := range f.Decls {
		bare = append(bare, d.Name)
	}
	if i := slices.Index(bare, text.Nearest(BareName(symbol), bare)); i >= 0 {
		return "; did you mean " + f.Decls[i].FullName() + "?"
	}
	return ""
}
