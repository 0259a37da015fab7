package outline

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"bungyo/internal/text"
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
		return strings.HasSuffix(d.FullName(), "."+symbol) || f.Package != "" && join(f.Package, d.FullName()) == symbol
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
			if slices.ContainsFunc(f.Uses(d.From, d.To), func(u Use) bool { return u.Name == symbol[dot+1:] }) {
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

// Declares guesses from one line whether it declares name: 0 if it cannot, 1 if it may, 2 if it likely does.
func Declares(language Language, line []byte, name string) int {
	at := wordIndex(line, name)
	if at < 0 || at > 300 {
		return 0
	}
	before := bytes.TrimSpace(line[:at])
	if bytes.HasPrefix(before, []byte("//")) || bytes.HasPrefix(before, []byte("* ")) || bytes.ContainsAny(before, `=`) && language != Java {
		return 0
	}
	last := before[bytes.LastIndexAny(before, " \t#")+1:]
	switch string(last) {
	case "func", "type", "const", "var", "let", "def", "class", "function", "function*", "interface", "enum", "struct",
		"union", "trait", "fn", "static", "mod", "namespace", "record", "define", "using", "macro_rules!":
		return 2
	case "return", "new", "import", "await", "throw", "raise", "if", "in", "for", "extends", "implements":
		return 0
	}
	switch {
	case language == Go && bytes.HasPrefix(line, []byte("func (")) && bytes.HasSuffix(before, []byte(")")):
		return 2
	case language == Go || language == Python || language == Rust:
		if len(before) > 0 && !bytes.HasSuffix(before, []byte(",")) || bytes.ContainsAny(before, "(") {
			return 0
		}
	case bytes.HasSuffix(before, []byte(".")) && !bytes.Contains(before, []byte("exports.")) && !bytes.Contains(before, []byte("prototype.")):
		return 0
	}
	return 1
}

func wordIndex(line []byte, name string) int {
	for from := 0; name != ""; {
		i := bytes.Index(line[from:], []byte(name))
		if i < 0 {
			break
		}
		start, end := from+i, from+i+len(name)
		if (start == 0 || !isWordByte(line[start-1])) && (end == len(line) || !isWordByte(line[end])) {
			return start
		}
		from = end
	}
	return -1
}

func isWordByte(c byte) bool {
	return c == '_' || c == '$' || c > unicode.MaxASCII || c-'0' < 10 || (c|0x20)-'a' < 26
}
