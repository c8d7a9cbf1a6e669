package cluster

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
)

// The kernel picks ports above these for connections, and for listeners that ask for any.
const firstPort, portCount = 12000, 20000

// reservations holds a UDP socket with the number of each port that was handed out. That keeps
// the other test processes from picking the port, also while its server has yet to start, or restarts.
var reservations sync.Map

// FreeAddresses returns distinct loopback addresses that nothing listens on, and that stay this process's.
func FreeAddresses(count int) (addresses []string, err error) {
	for tries := 0; len(addresses) < count; tries++ {
		if tries == 100*count {
			return nil, fmt.Errorf("finding a free port: %w", err)
		}
		address := fmt.Sprint("127.0.0.1:", firstPort+rand.IntN(portCount))
		if err = reserve(address); err == nil {
			addresses = append(addresses, address)
		}
	}
	return addresses, nil
}

func reserve(address string) error {
	reservation, err := net.ListenPacket("udp", address)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return errors.Join(err, reservation.Close())
	}
	reservations.Store(address, reservation)
	return listener.Close()
}
