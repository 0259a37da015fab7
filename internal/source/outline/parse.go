package outline

import "context"

// Parse returns the outline of source, whose lines end in LF. The name gives its language.
func Parse(_ context.Context, name, source string) *File {
	f := &File{Language: LanguageOf(name), text: source}
	if f.Language == Go {
		parseGo(f)
	}
	return f
}
