package proxy

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"bungyo/internal/base/host"
)

// A Destination is a host and a port.
type Destination struct {
	Host string // a name in lower case, an address, or [host.Local]; in an entry, also *.NAME
	Port uint16 // 0 stands for every port
}

func (d Destination) String() string {
	if d.Port == 0 {
		return d.Host
	}
	return net.JoinHostPort(d.Host, strconv.Itoa(int(d.Port)))
}

// At returns the destination that an address is.
func At(address netip.AddrPort) Destination {
	return Destination{host.Canonical(address.Addr().String()), address.Port()}
}

// Parse reads the one destination that HOST, HOST:PORT or a URL names. It refuses a pattern, which the user would
// otherwise be asked to allow as if it were a host.
func Parse(text string) (Destination, error) {
	name, port, ok := host.Split(text)
	if !ok || !host.IsSingle(name) {
		return Destination{}, fmt.Errorf("%q is not the name of a host", text)
	}
	return Destination{name, port}, nil
}

func (d Destination) isAddress() bool { return net.ParseIP(d.Host) != nil }

// covers reports whether an entry allows a destination. If that has no port, any port of its host will do.
func (d Destination) covers(other Destination) bool {
	if d.Port != 0 && other.Port != 0 && d.Port != other.Port {
		return false
	}
	if suffix, isPattern := strings.CutPrefix(d.Host, "*"); isPattern {
		return strings.HasSuffix(other.Host, suffix) && !other.isAddress()
	}
	return d.Host == other.Host
}

// A Policy says which destinations a command may reach.
type Policy struct {
	entries       []Destination
	registries    []Destination
	hasRegistries bool
}

// NewPolicy returns the policy that allows these entries. registries are what [host.Registries] stands for.
func NewPolicy(entries []string, registries []Destination) (Policy, error) {
	p := Policy{registries: registries}
	for _, entry := range entries {
		name, port, err := host.ParseEntry(entry)
		if err != nil {
			return Policy{}, err
		}
		if name == host.Registries {
			p.hasRegistries = true
		} else {
			p.entries = append(p.entries, Destination{name, port})
		}
	}
	return p, nil
}

func anyCovers(entries []Destination, d Destination) bool {
	return slices.ContainsFunc(entries, func(entry Destination) bool { return entry.covers(d) })
}

// Allows reports whether a command may connect to a destination.
func (p Policy) Allows(d Destination) bool {
	asRegistry := p.hasRegistries && p.IsRegistry(d)
	return asRegistry || anyCovers(p.entries, d)
}

// LocalPorts returns the ports of loopback that the entries name.
func (p Policy) LocalPorts() (ports []uint16) {
	for _, d := range p.entries {
		if d.Host == host.Local && d.Port != 0 && !slices.Contains(ports, d.Port) {
			ports = append(ports, d.Port)
		}
	}
	return ports
}

// IsRegistry reports whether [host.Registries] would allow a destination.
func (p Policy) IsRegistry(d Destination) bool { return anyCovers(p.registries, d) }

// LeavesMachine reports whether anything but loopback is allowed.
func (p Policy) LeavesMachine() bool {
	return p.hasRegistries || slices.ContainsFunc(p.entries, func(d Destination) bool { return d.Host != host.Local })
}

// allowsResolved reports whether an allowed name may lead to an address. Whoever owns a name chooses its address, so
// one on this machine or its network must be allowed for itself. own are this machine's addresses.
func (p Policy) allowsResolved(name Destination, address netip.Addr, own []netip.Addr) bool {
	address = address.Unmap().WithZone("")
	switch {
	case p.Allows(At(netip.AddrPortFrom(address, name.Port))):
		return true
	case !address.IsGlobalUnicast() || slices.Contains(own, address):
		return false
	case isPrivate(address):
		return p.IsRegistry(name) // a company's mirror, which the user's own settings name
	}
	return true
}

func isPrivate(address netip.Addr) bool {
	shared := netip.MustParsePrefix("100.64.0.0/10") // carriers' and VPNs' own networks
	return address.IsPrivate() || shared.Contains(address)
}
