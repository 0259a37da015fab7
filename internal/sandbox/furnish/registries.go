package furnish

import (
	"maps"
	"os"
	"slices"
	"strings"

	"bungyo/internal/base/lazy"
	"bungyo/internal/repo/toolchain"
	"bungyo/internal/sandbox/proxy"
)

var (
	registryVariable = lazy.Regexp(`(?i)^(?:GOPROXY|GOSUMDB|(?:npm|pnpm|yarn|bun|corepack|cargo|pip|uv)_.*(?:registry|index|find_links).*)$`)
	urlInSettings    = lazy.Regexp(`https?://[^\s"'<>,|]+`)
	// A proxy leads everywhere, and an XML namespace is no address.
	notARegistry = lazy.Regexp(`(?i)(?:^|[^a-z]|https?)proxy["']?\s*[=:]|xmlns|schemaLocation|\.xsd`)
)

// registries returns the public registries, and those that the user's own settings name. A repository's settings do
// not count, since they would let it choose where commands may connect.
func (u *user) registries() (registries []proxy.Destination) {
	for _, host := range toolchain.Registries {
		registries = append(registries, proxy.Destination{Host: host, Port: 443})
	}
	settings := slices.Collect(maps.Values(u.settings()))
	for _, path := range toolchain.SystemSettings {
		content, _ := os.ReadFile(path) // most machines have none
		settings = append(settings, withoutCredentials(string(content)))
	}
	for name, value := range u.env {
		if registryVariable().MatchString(name) {
			settings = append(settings, value)
		}
	}
	for line := range strings.Lines(strings.Join(settings, "\n")) {
		if notARegistry().MatchString(line) {
			continue
		}
		for _, address := range urlInSettings().FindAllString(line, -1) {
			if d, err := proxy.Parse(address); err == nil {
				registries = append(registries, d)
			}
		}
	}
	return registries
}
