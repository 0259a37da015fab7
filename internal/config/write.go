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
	c, data, err := rehearse(environ, change{key, values})
	if err != nil {
		return fmt.Errorf("nothing was saved: %w", err)
	}
	return c.writeUserFile(data)
}

// SettingsFor returns the lines of [Config.Settings] that a key bears on. They show if another source wins over the user's file.
func (c *Config) SettingsFor(key string) []Setting {
	key = canonical(strings.ReplaceAll(key, `"`, ""))
	return slices.DeleteFunc(c.Settings(), func(s Setting) bool {
		paired := key == "pair" && slices.Contains(Roles(), s.Key)
		return !paired && s.Key != key+"_effort" && !strings.HasPrefix(key+".", canonical(s.Key)+".")
	})
}

func (c *Config) writeUserFile(data []byte) error {
	return disk.ReplaceSynced(abspath.Resolve(c.UserFile()), data)
}

// rehearse returns the settings and the user's file as they would be after the changes.
func rehearse(environ []string, changes ...change) (c *Config, data []byte, err error) {
	c, err = load("", environ, nil, func(path string) ([]entry, error) {
		if data, err = readFile(path, 0); err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", path, err)
		}
		for _, change := range changes {
			entries, err := parseFile(path, data)
			if err != nil {
				return nil, err
			}
			data = change.apply(data, entries)
		}
		return parseFile(path, data)
	})
	return c, data, err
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
