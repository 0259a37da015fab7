package source

import (
	"strings"

	"go.yaml.in/yaml/v4"

	"bungyo/internal/base/lazy"
)

var (
	frontmatterBlock = lazy.Regexp(`(?s)^\s*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|$)`)
	frontmatterKey   = lazy.Regexp(`(?m)^["']?([\w-]+)["']?[ \t]*:`)
	// A comma separates two globs, unless it is in braces.
	globInList = lazy.Regexp(`(?:[^,{\n]|\{[^}]*\})+`)
)

// A frontmatter holds the top-level values of a Markdown file's YAML header, as written, by key in lower case.
//
// Each value is parsed alone, because the tools that own these files accept
// values that are not YAML, such as `globs: *.ts` and `argument-hint: [a] [b]`.
type frontmatter map[string]string

func splitFrontmatter(markdown string) (front frontmatter, body string) {
	front = frontmatter{}
	markdown = strings.ReplaceAll(markdown, "\r", "\n") // CRLF is gone already
	block := frontmatterBlock().FindStringSubmatch(markdown)
	if block == nil {
		return front, strings.TrimSpace(markdown)
	}
	values := frontmatterKey().Split(block[1], -1)
	for i, key := range frontmatterKey().FindAllStringSubmatch(block[1], -1) {
		front[strings.ToLower(key[1])] = values[i+1]
	}
	return front, strings.TrimSpace(markdown[len(block[0]):])
}

// text returns a value on one line.
func (f frontmatter) text(key string) string {
	value := f[key]
	var parsed struct{ Value string }
	if value != "" && yaml.Unmarshal([]byte("value: "+value), &parsed) == nil {
		value = parsed.Value
	}
	return strings.Join(strings.Fields(value), " ")
}

// flag returns a value that is true or false, in any of YAML's words for those.
func (f frontmatter) flag(key string, usual bool) bool {
	switch strings.ToLower(f.text(key)) {
	case "true", "yes", "on", "1":
		return true
	case "false", "no", "off", "0":
		return false
	}
	return usual
}

// globs returns a value that is a list, or globs with commas between them.
func (f frontmatter) globs(key string) (globs []string) {
	var parsed struct{ Value []string }
	if yaml.Unmarshal([]byte("value: "+f[key]), &parsed) != nil {
		parsed.Value = []string{strings.ReplaceAll(" "+f.text(key), " - ", ",")}
	}
	for _, glob := range globInList().FindAllString(strings.Join(parsed.Value, ","), -1) {
		if strings.Count(glob, "[") != strings.Count(glob, "]") { // it is one end of a list that is not YAML
			glob = strings.Trim(glob, "[] ")
		}
		if glob = strings.Trim(glob, ` "'`); glob != "" {
			globs = append(globs, glob)
		}
	}
	return globs
}
