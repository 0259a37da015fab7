package config

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"bungyo/internal/llm/catalogue"
)

// A Setting is one line of `bungyo config`.
type Setting struct {
	Key    string `json:"key"`
	Value  string `json:"value"` // secrets are masked
	Source string `json:"source"`
}

// Settings lists every setting in force and where it came from.
func (c *Config) Settings() (all []Setting) {
	sources := maps.Clone(c.sources)
	for r, m := range c.given {
		if m.Effort != "" { // it came with its model, as in NAME:high
			sources[roleNames[r]+"_effort"] = sources[roleNames[r]]
		}
	}
	for _, s := range c.settings() {
		if s.show != nil {
			all = append(all, Setting{s.key, s.show(), cmp.Or(sources[s.key], sourceDefault)})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Providers)) {
		if name != Codex && c.worksWith(name) {
			all = append(all, c.Providers[name].settings()...)
		}
	}
	all = append(all, c.priceLines...)
	servers, unusable := c.AllMCP()
	for _, m := range servers {
		all = append(all, Setting{mcpTable + "." + m.Name, m.Summary(), m.source})
	}
	return append(all, unusable...)
}

// SettingsFor returns the lines of [Config.Settings] that a key bears on. They show if another source wins over the user's file.
func (c *Config) SettingsFor(key string) []Setting {
	key = canonical(strings.ReplaceAll(key, `"`, ""))
	return slices.DeleteFunc(c.Settings(), func(s Setting) bool {
		paired := key == "pair" && slices.Contains(Roles(), s.Key)
		return !paired && s.Key != key+"_effort" && !strings.HasPrefix(key+".", canonical(s.Key)+".")
	})
}

func (p Provider) settings() (all []Setting) {
	add := func(field, value string) {
		if value != "" && value != "0" {
			all = append(all, Setting{providersTable + "." + p.Name + "." + field, value, cmp.Or(p.sources[field], sourceDefault)})
		}
	}
	add("wire", p.Wire)
	add("base_url", maskAddress(p.BaseURL))
	add("platform", p.Platform)
	add("headers", strings.Join(slices.Sorted(maps.Keys(p.Headers)), ", "))
	add("deployments", strings.Join(slices.Sorted(maps.Values(p.Deployments)), ", "))
	switch {
	case p.KeyCommand != "":
		program, _, _ := strings.Cut(p.KeyCommand, " ")
		add("key_command", program+" "+mask)
	case p.Key != "":
		add("key", maskKey(p.Key))
	case p.KeyEnv != "":
		add("key", "missing; set "+p.KeyEnv)
	}
	add("context_window", strconv.Itoa(p.Window))
	add("max_output", strconv.Itoa(p.MaxOutput))
	return all
}

const mask = "****"

// maskKey keeps the end of a long key, as vendors' consoles do, to tell keys apart.
func maskKey(key string) string {
	if runes := []rune(key); len(runes) >= 32 {
		return mask + string(runes[len(runes)-4:])
	}
	return mask
}

func maskAddress(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return mask
	}
	shown := u.Host + u.EscapedPath()
	if u.User != nil {
		shown = mask + "@" + shown
	}
	if u.RawQuery != "" {
		shown += "?" + mask
	}
	return u.Scheme + "://" + shown
}

// UsableModels returns a role's model, and then the other models of the catalogue whose providers have a key.
func (c *Config) UsableModels(roleName string) []string {
	models := []string{c.RoleModels()[slices.Index(Roles(), roleName)].String()}
	for _, listed := range catalogue.Models() {
		if c.Providers[listed.Vendor].hasCredential() && listed.ID() != models[0] {
			models = append(models, listed.ID())
		}
	}
	return models
}

// Values returns the usual values of a setting, for completion.
func Values(key string) (values []string) {
	switch key = canonical(key); {
	case key == "pair":
		return catalogue.PairNames()
	case key == "sandbox_tier":
		return tiers
	case strings.HasSuffix(key, "_effort"):
		return catalogue.Efforts()
	case slices.Contains(roleNames[:], key):
		for _, m := range catalogue.Models() {
			values = append(values, m.Name)
		}
	}
	return values
}
