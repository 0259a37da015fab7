package sandbox

import (
	"encoding/binary"
	"net/netip"
	"syscall"

	"golang.org/x/sys/unix"
)

// These are the kernel's inet_diag_sockid, inet_diag_req_v2 with its header, and inet_diag_msg. /proc/net/tcp says
// the same, but takes milliseconds to read, and a test suite may connect thousands of times.
type (
	socketID struct {
		Port, _    [2]byte
		Address, _ [16]byte
		_          [3]uint32
	}
	socketQuery struct {
		Header                 unix.NlMsghdr
		Family, Protocol, _, _ uint8
		States                 uint32
		ID                     socketID
	}
	socketReport struct {
		Family, _, _, _ uint8
		ID              socketID
		_               [4]uint32
		Inode           uint32
	}
)

func (r socketReport) address() netip.AddrPort {
	address := netip.AddrFrom16(r.ID.Address).Unmap()
	if r.Family == unix.AF_INET {
		address = netip.AddrFrom4([4]byte(r.ID.Address[:]))
	}
	return netip.AddrPortFrom(address, binary.BigEndian.Uint16(r.ID.Port[:]))
}

// outsideListeners returns the inodes of the user's TCP sockets that listen on a port of loopback. If the kernel will
// not say, there is one, which is nobody's own.
func outsideListeners(port uint16) (inodes []uint64) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return []uint64{0}
	}
	defer unix.Close(fd)
	reports, err := listenersBy(fd, port)
	if err != nil {
		return []uint64{0}
	}
	for _, r := range reports {
		if address := r.address().Addr(); address.IsLoopback() || address.IsUnspecified() {
			inodes = append(inodes, uint64(r.Inode))
		}
	}
	return inodes
}

// listenersBy returns the TCP sockets that listen on a port, or on any if that is 0, in a netlink socket's network.
func listenersBy(fd int, port uint16) ([]socketReport, error) {
	reports, err := queryListeners(fd, unix.AF_INET, port)
	more, _ := queryListeners(fd, unix.AF_INET6, port) // a kernel may lack IPv6
	return append(reports, more...), err
}

func queryListeners(fd int, family uint8, port uint16) (reports []socketReport, err error) {
	query := socketQuery{Family: family, Protocol: unix.IPPROTO_TCP, States: 1 << unix.BPF_TCP_LISTEN}
	query.Header = unix.NlMsghdr{Len: uint32(binary.Size(query)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST | unix.NLM_F_DUMP}
	binary.BigEndian.PutUint16(query.ID.Port[:], port)
	request, _ := binary.Append(nil, binary.NativeEndian, query) // its size is fixed
	if _, err := unix.Write(fd, request); err != nil {
		return nil, err
	}
	buffer := make([]byte, 32<<10)
	for {
		n, err := unix.Read(fd, buffer)
		if err != nil {
			return nil, err
		}
		messages, err := syscall.ParseNetlinkMessage(buffer[:n])
		if err != nil {
			return nil, err
		}
		for _, m := range messages {
			if m.Header.Type == unix.NLMSG_DONE && binary.NativeEndian.Uint32(m.Data) == 0 {
				return reports, nil
			}
			var r socketReport
			if _, err := binary.Decode(m.Data, binary.NativeEndian, &r); err != nil || m.Header.Type != unix.SOCK_DIAG_BY_FAMILY {
				return nil, unix.EOPNOTSUPP
			}
			reports = append(reports, r)
		}
	}
}
