package cluster

import (
	"io"
	"net"
	"net/rpc"
)

// RestartSocket is the variable that names the socket of ServeRestarts.
const RestartSocket = "TEMPLET_E2E_RESTART_SOCKET"

// Restarter stops and starts a deployed controller.
type Restarter interface {
	// Stop asks the controller to end, and waits until it has. It does nothing if none runs.
	Stop() error
	// Start adds flags to the controller's own, and waits until it is ready.
	Start(flags []string) error
}

// ServeRestarts lets another process use a Restarter, through a Unix socket, until the listener is closed.
func ServeRestarts(socket string, restarter Restarter) (io.Closer, error) {
	server := rpc.NewServer()
	if err := server.RegisterName("Controller", restartService{restarter}); err != nil {
		return nil, err
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, err
	}
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			go server.ServeConn(connection)
		}
	}()
	return listener, nil
}

// restartService has the signatures that net/rpc asks for.
type restartService struct{ restarter Restarter }

func (s restartService) Stop(_ struct{}, _ *struct{}) error { return s.restarter.Stop() }

func (s restartService) Start(flags []string, _ *struct{}) error { return s.restarter.Start(flags) }

// DialRestarts returns the Restarter behind a socket.
func DialRestarts(socket string) (Restarter, error) {
	client, err := rpc.Dial("unix", socket)
	if err != nil {
		return nil, err
	}
	return remoteRestarter{client}, nil
}

type remoteRestarter struct{ client *rpc.Client }

func (r remoteRestarter) Stop() error { return r.client.Call("Controller.Stop", struct{}{}, nil) }

func (r remoteRestarter) Start(flags []string) error {
	return r.client.Call("Controller.Start", flags, nil)
}
