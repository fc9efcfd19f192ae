package hdfs

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	library "github.com/colinmarc/hdfs/v2"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

const (
	nameNodeCure = "check that the NameNode is up, that the location has its RPC address, and that HADOOP_CONF_DIR has the cluster's files"
	dataNodeCure = "check that the DataNodes are up, and can be reached from this machine"
	deniedCure   = "set HADOOP_USER_NAME, or kinit, to a user who has that right; or exclude the path"
)

var (
	errErasureCoded = entry.Refusal("HDFS keeps it erasure-coded, which the agent can neither read nor write",
		"use a folder with replication, such as a copy that Hadoop's own distcp makes; or exclude it")
	errEncrypted = entry.Refusal("it is in an encryption zone of HDFS, which the agent can neither read nor write",
		"use a folder outside the zone, or exclude it")
	errLink = entry.Refusal("it is a link of HDFS, which the agent cannot read", "exclude it")
)

// exception is a NameNode's refusal.
type exception interface {
	error
	library.Error
}

// explain gives an error from a call to the NameNode its reach and its cure.
// Only the NameNode's own reply can say that something is absent.
func explain(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // reports show the path beside the error
	}
	if reply, ok := errors.AsType[exception](err); ok {
		return explainReply(reply.Exception(), reply.Message())
	}
	// The library puts these very values in place of some replies. An error of the network may only be like one.
	isExactly := func(value error) bool { return err == value } //nolint:errorlint
	switch {
	case err == nil:
		return nil
	case isExactly(fs.ErrNotExist):
		return entry.ErrAbsent
	case isExactly(fs.ErrExist):
		return entry.ErrExists
	case isExactly(fs.ErrPermission):
		return entry.WithCure(fmt.Errorf("HDFS says: %w", store.ErrDenied), deniedCure)
	case isExactly(fs.ErrInvalid):
		return explainReply("", "an argument is not valid")
	}
	failure := &entry.Failure{Class: entry.Transient, Err: fmt.Errorf("reach the NameNode: %w", err), Cure: nameNodeCure}
	if strings.Contains(err.Error(), "SASL handshake") { // the library keeps only the text
		failure.Cure = kerberosCure
	}
	return failure
}

// explainReply takes the class of a Java exception, and its message with the stack trace.
func explainReply(class, trace string) error {
	said, _, _ := strings.Cut(trace, "\n")
	failure := &entry.Failure{Err: fmt.Errorf("HDFS says: %s", said), Cure: "see the NameNode's log, or exclude the path"}
	outage := func(cure string) error {
		failure.Class = entry.ThisEndpoint
		failure.Cure = cure
		return failure
	}
	switch class[strings.LastIndexAny(class, ".$")+1:] {
	case "FileNotFoundException":
		return entry.ErrAbsent
	case "FileAlreadyExistsException", "AlreadyBeingCreatedException", "PathIsNotEmptyDirectoryException":
		return entry.ErrExists
	case "ParentNotDirectoryException":
		return entry.ErrBlocked
	case "UnknownCryptoProtocolVersionException":
		return errEncrypted
	case "AccessControlException":
		if strings.Contains(said, "authentication is not enabled") {
			return outage("copy the cluster's core-site.xml and hdfs-site.xml to HADOOP_CONF_DIR, and run kinit")
		}
		return entry.WithCure(fmt.Errorf("%w: %w", store.ErrDenied, failure.Err), deniedCure)
	case "SafeModeException", "RetriableException", "StandbyException":
		return outage("wait for a NameNode to be active and to leave safe mode")
	case "NSQuotaExceededException", "DSQuotaExceededException", "QuotaByStorageTypeExceededException":
		return outage("raise the folder's quota, or free some space in it")
	case "NotReplicatedYetException", "LeaseExpiredException", "RecoveryInProgressException":
		failure.Class = entry.Transient
		return failure
	}
	// A lack of DataNodes has no class of its own. Hadoop 2 says "replicated", and Hadoop 3 "written".
	if strings.Contains(said, "could only be replicated to") || strings.Contains(said, "could only be written to") {
		return outage("check that the DataNodes are up, and have space")
	}
	failure.Err = fmt.Errorf("%w: %w", store.ErrRejected, failure.Err)
	return failure
}

// explainWrite is explain for a call that may also have failed at a DataNode.
func (s *session) explainWrite(err error) error {
	_, isPathError := errors.AsType[*fs.PathError](err)
	_, isReply := errors.AsType[exception](err)
	if _, usable := s.health(); err == nil || isPathError || isReply || !usable {
		return explain(err)
	}
	s.cut() // the library leaves that connection open, and keeps a key for the handshake that may have expired
	return dataNodeOutage(err)
}

func dataNodeOutage(err error) error {
	return &entry.Failure{Class: entry.ThisEndpoint, Err: fmt.Errorf("reach a DataNode: %w", err), Cure: dataNodeCure}
}

// isAnswer reports whether the error is what the cluster says about one path, so that asking more may explain it.
func isAnswer(err error) bool { return err != nil && entry.ClassOf(err) == entry.ThisFile }
