// Package host reads network names, and the entries of allow_hosts that stand for them.
package host

import (
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"bungyo/internal/base/lazy"
)

// Local is the name of every loopback address.
const Local = "localhost"

// Registries is the entry that stands for the hosts of the user's package managers.
const Registries = "registries"

// Canonical gives each host one spelling.
func Canonical(name string) string {
	name = strings.TrimSuffix(strings.ToLower(name), ".")
	address, err := netip.ParseAddr(name)
	address = address.Unmap().WithZone("")
	switch {
	case strings.HasSuffix(name, "."+Local), address.IsLoopback(), address.IsUnspecified():
		return Local
	case err == nil:
		return address.String()
	}
	return name
}

var nameSyntax = lazy.Regexp(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)

// IsSingle reports whether a canonical name is one host. As an entry, *.NAME and [Registries] would allow many.
func IsSingle(name string) bool {
	_, err := netip.ParseAddr(name)
	isName := nameSyntax().MatchString(name) && name != Registries
	return isName || err == nil
}

// ParseEntry reads an entry of allow_hosts: [Registries], or a host or *.NAME with an optional scheme or port.
// It returns the canonical name, and port 0 for every port.
func ParseEntry(entry string) (name string, port uint16, err error) {
	name, port, ok := Split(entry)
	isRegistries := name == Registries && port == 0
	isPattern := strings.HasPrefix(name, "*.") && nameSyntax().MatchString(name[2:])
	isHosts := isRegistries || isPattern || IsSingle(name)
	// A page's path, or the length of a range of addresses, would be dropped in silence.
	hasMore := strings.ContainsAny(strings.Replace(entry, "://", "", 1), "/@?#")
	if !ok || !isHosts || hasMore {
		const advice = "write one such as example.com, *.example.com, localhost:5432 or " + Registries
		return "", 0, fmt.Errorf("%q is not a host; %s", entry, advice)
	}
	return name, port, nil
}

// Split finds the name and the port in NAME, NAME:PORT or a URL. It does not check the name.
func Split(text string) (name string, port uint16, ok bool) {
	text = strings.TrimSpace(text)
	if _, err := netip.ParseAddr(text); err == nil {
		return Canonical(text), 0, true
	}
	if !strings.Contains(text, "://") {
		text = "//" + text
	}
	parsed, err := url.Parse(text)
	if err != nil {
		return "", 0, false
	}
	name = Canonical(parsed.Hostname())
	if parsed.Port() == "" {
		return name, map[string]uint16{"http": 80, "https": 443}[parsed.Scheme], true
	}
	number, err := strconv.ParseUint(parsed.Port(), 10, 16)
	return name, uint16(number), err == nil && number != 0
}
