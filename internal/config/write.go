package config

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/base/lazy"
	"bungyo/internal/base/text"
)

// A place is where an entry stands in its file.
type place struct {
	before, after []byte   // the file up to the end of the entry's key, and from the end of its value
	heading       []string // of the table that it is in
	inline        bool     // it is between braces
}

// A change gives a key of the user's file one value, or the items of a list.
type change struct {
	key    string
	values []string
}

// Set writes a setting to the user's file, and keeps the rest of the file as it is. It writes nothing if the file would be invalid.
func Set(environ []string, key string, values ...string) error {
	return save(environ, []change{{key, values}})
}

// save changes the user's file, if it is then valid and has the right keys for the models.
func save(environ []string, changes []change, keyed ...Model) error {
	c, err := load("", environ, nil, changes)
	if err == nil {
		err = c.RequireKeys(keyed...)
	}
	if err != nil {
		return fmt.Errorf("nothing was saved: %w", err)
	}
	return disk.ReplaceSynced(abspath.Resolve(c.UserFile()), c.userText)
}

// apply replaces the key's value. A new key goes below the last one of its table, or else at the top.
func (c change) apply(data []byte, entries []entry) []byte {
	path := strings.Split(strings.ReplaceAll(c.key, `"`, ""), ".")
	key, value := entry{path: path}.key(), " = "+c.toml()
	below, name := data, path
	for _, e := range entries {
		if e.key() == key {
			return slices.Concat(e.place.before, []byte(value), e.place.after)
		}
		heading := entry{path: e.place.heading}.key()
		switch {
		case e.place.inline:
		case heading == "":
			_, below, _ = bytes.Cut(e.place.after, []byte("\n"))
		case strings.HasPrefix(key, heading+"."):
			_, below, _ = bytes.Cut(e.place.after, []byte("\n"))
			name = path[strings.Count(heading, ".")+1:]
		}
	}
	newline := "\n"
	if bytes.Contains(data, []byte("\r\n")) {
		newline = "\r\n"
	}
	above := string(data[:len(data)-len(below)])
	if above != "" && !strings.HasSuffix(above, "\n") {
		above += newline
	}
	return []byte(above + quoteEach(name, bareKey(), ".") + value + newline + string(below))
}

var (
	bareKey   = lazy.Regexp(`^[\w-]+$`)
	bareValue = lazy.Regexp(`^(true|false|(0|[1-9]\d{0,8})(\.\d+)?)$`)
)

func (c change) toml() string {
	if len(c.values) == 1 {
		return quoteEach(c.values, bareValue(), "")
	}
	return "[" + quoteEach(c.values, nil, ", ") + "]"
}

// quoteEach joins TOML strings. Those that bare matches need no quotes.
func quoteEach(words []string, bare *regexp.Regexp, separator string) string {
	words = slices.Clone(words)
	for i, word := range words {
		if bare == nil || !bare.MatchString(word) {
			quoted, _ := text.PlainJSON(word) // a string always encodes, and TOML has JSON's escapes
			words[i] = strings.TrimSpace(string(quoted))
		}
	}
	return strings.Join(words, separator)
}
