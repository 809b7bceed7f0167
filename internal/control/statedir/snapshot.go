package statedir

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"time"

	bolt "go.etcd.io/bbolt"
)

// snapshotWait is the time that a copy may take. Meanwhile the database cannot reuse pages.
const snapshotWait = time.Minute

// listen serves a copy of the database to each caller on the directory's socket,
// since the writer's lock shuts other processes out. Control does not depend on it.
func (s *Store) listen() {
	if s.listener != nil {
		return
	}
	dir, err := os.Open(s.dir)
	if err != nil {
		return
	}
	defer dir.Close()
	os.Remove(filepath.Join(s.dir, socketFile))
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socketPath(dir)})
	if err != nil {
		return
	}
	listener.SetUnlinkOnClose(false) // its path ends with dir
	if os.Chmod(filepath.Join(s.dir, socketFile), fileMode) != nil {
		listener.Close()
		return
	}
	s.listener = listener
	go func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			_ = guard(func() error { return s.sendSnapshot(caller) }) // the caller sees that the copy is short
			caller.Close()
		}
	}()
}

func (s *Store) sendSnapshot(caller net.Conn) error {
	db := s.db.Load()
	if db == nil {
		return nil
	}
	if err := caller.SetDeadline(time.Now().Add(snapshotWait)); err != nil {
		return err
	}
	return db.View(func(tx *bolt.Tx) error {
		if err := binary.Write(caller, binary.BigEndian, tx.Size()); err != nil {
			return err
		}
		_, err := tx.WriteTo(caller)
		return err
	})
}

// copyDatabase writes a consistent copy of a directory's database, through its controller if one runs.
func copyDatabase(dst io.Writer, dirPath string) error {
	dir, err := os.Open(dirPath)
	if err != nil {
		return err
	}
	defer dir.Close()
	controller, err := net.Dial("unix", socketPath(dir))
	if err != nil {
		return copyFile(dst, filepath.Join(dirPath, databaseFile))
	}
	defer controller.Close()
	var size int64
	err = controller.SetDeadline(time.Now().Add(2 * snapshotWait))
	if err == nil {
		err = binary.Read(controller, binary.BigEndian, &size)
	}
	if err == nil {
		_, err = io.CopyN(dst, controller, size)
	}
	if err != nil {
		return fmt.Errorf("the controller sent no whole copy of its log: %w", err)
	}
	return nil
}

// copyFile holds the lock only while it copies, so that a slow reader cannot keep a controller from starting.
func copyFile(dst io.Writer, path string) error {
	err := withFile(path, func(file *os.File) error {
		_, err := io.Copy(dst, file)
		return err
	})
	if errors.Is(err, errInUse) {
		return fmt.Errorf("a controller has the log open, and its socket %s cannot be reached: run this as the controller's user", socketFile)
	}
	return err
}

// InUse reports whether a controller is running with the directory.
func InUse(dirPath string) bool {
	dir, err := os.Open(dirPath)
	if err != nil {
		return false
	}
	defer dir.Close()
	controller, err := net.Dial("unix", socketPath(dir))
	if err != nil {
		return false
	}
	controller.Close()
	return true
}
