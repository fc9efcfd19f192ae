package hdfs

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"slices"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// The numbers of Hadoop's data transfer protocol.
const (
	transferVersion = 28
	opReadBlock     = 81

	statusSuccess    = 0
	statusChecksumOK = 6

	checksumNone   = 0
	checksumCRC32  = 1
	checksumCRC32C = 2

	crcBytes       = 4
	maxPacketBytes = 16 << 20
)

var (
	errBadChecksum = errors.New("its bytes do not have the checksum that HDFS keeps for them")
	errNoReplica   = errors.New("the DataNode will not serve its replica")
	errBadPacket   = errors.New("the DataNode's reply makes no sense")
)

// dataNodeConn reads ranges of blocks, one after the other. After an error it is of no more use.
type dataNodeConn struct {
	conn   net.Conn
	in     *bufio.Reader
	header packetHeader
	// These are kept from one packet to the next.
	headerBytes, sums, overhang []byte
}

type packetHeader interface {
	proto.Message
	GetOffsetInBlock() int64
	GetDataLen() int32
	GetLastPacketInBlock() bool
}

func newDataNodeConn(conn net.Conn) *dataNodeConn {
	const smallReply = 8 << 10 // larger reads go past the buffer
	header := newMessage("PacketHeaderProto").Interface().(packetHeader)
	return &dataNodeConn{conn: conn, in: bufio.NewReaderSize(conn, smallReply), header: header}
}

func (c *dataNodeConn) close() { c.conn.Close() }

// read fills p from that offset in the block. The DataNode sends whole chunks, so the first and last packets may overhang.
func (c *dataNodeConn) read(b *block, p []byte, offset int64) error {
	chunks, next, err := c.request(b, offset, int64(len(p)))
	if err != nil {
		return err
	}
	if next > offset {
		return errBadPacket
	}
	for {
		size, err := c.beginPacket(next)
		if err != nil {
			return err
		}
		if err := c.readPacket(chunks, size, p, next-offset); err != nil {
			return err
		}
		next += size
		if c.header.GetLastPacketInBlock() {
			break
		}
	}
	if next < offset+int64(len(p)) {
		return errBadPacket
	}
	// With this the DataNode keeps the connection for another request.
	return c.send(nil, newMessage("ClientReadStatusProto").with("status", protoreflect.ValueOfEnum(statusChecksumOK)))
}

func (c *dataNodeConn) send(prefix []byte, m message) error {
	body, err := proto.Marshal(m.Interface())
	if err != nil {
		return err
	}
	_, err = c.conn.Write(append(binary.AppendUvarint(prefix, uint64(len(body))), body...))
	return err
}

// request also returns the offset at which the DataNode begins.
func (c *dataNodeConn) request(b *block, offset, size int64) (chunks chunking, start int64, err error) {
	base := newMessage("BaseHeaderProto").withChild("block", b.id).withChild("token", b.token)
	header := newMessage("ClientOperationHeaderProto").withChild("baseHeader", base).withText("clientName", "sync-agent")
	op := newMessage("OpReadBlockProto").withChild("header", header).withNumber("offset", offset).withNumber("len", size)
	if err := c.send([]byte{0, transferVersion, opReadBlock}, op); err != nil {
		return chunking{}, 0, err
	}
	reply := newMessage("BlockOpResponseProto")
	if err := protodelim.UnmarshalFrom(c.in, reply.Interface()); err != nil {
		return chunking{}, 0, err
	}
	if status := reply.get("status").Enum(); status != statusSuccess {
		return chunking{}, 0, fmt.Errorf("%w (status %d) %.300s", errNoReplica, status, reply.get("message").String())
	}
	info := reply.child("readOpChecksumInfo")
	chunks, err = chunkingOf(info.child("checksum"))
	return chunks, int64(info.get("chunkOffset").Uint()), err
}

// beginPacket reads the header of a packet that must begin at that offset, and returns the size of its data.
func (c *dataNodeConn) beginPacket(offset int64) (size int64, err error) {
	var lengths [6]byte // of the payload, which the header repeats, and of the header
	if _, err := io.ReadFull(c.in, lengths[:]); err != nil {
		return 0, err
	}
	if err := c.fill(&c.headerBytes, int64(binary.BigEndian.Uint16(lengths[4:]))); err != nil {
		return 0, err
	}
	if err := proto.Unmarshal(c.headerBytes, c.header); err != nil {
		return 0, err
	}
	size = int64(c.header.GetDataLen())
	isEnd := size == 0 && c.header.GetLastPacketInBlock()
	if !isEnd && (size <= 0 || size > maxPacketBytes || c.header.GetOffsetInBlock() != offset) {
		return 0, errBadPacket
	}
	return size, nil
}

// readPacket checks a packet's data, which belongs at that place in p, and leaves in p what falls inside it.
func (c *dataNodeConn) readPacket(chunks chunking, size int64, p []byte, at int64) error {
	if err := c.fill(&c.sums, chunks.sumBytes(size)); err != nil {
		return err
	}
	if at >= 0 && at+size <= int64(len(p)) {
		if _, err := io.ReadFull(c.in, p[at:at+size]); err != nil {
			return err
		}
		return chunks.check(p[at:at+size], c.sums)
	}
	if err := c.fill(&c.overhang, size); err != nil {
		return err
	}
	if at < int64(len(p)) && at+size > 0 {
		copy(p[max(at, 0):], c.overhang[max(-at, 0):])
	}
	return chunks.check(c.overhang, c.sums)
}

func (c *dataNodeConn) fill(buffer *[]byte, size int64) error {
	*buffer = slices.Grow((*buffer)[:0], int(size))[:size]
	_, err := io.ReadFull(c.in, *buffer)
	return err
}

// chunking is how a replica's checksums were made when it was written.
type chunking struct {
	size  int64
	table *crc32.Table // nil if it has none
}

func chunkingOf(checksum message) (chunking, error) {
	chunks := chunking{size: int64(checksum.get("bytesPerChecksum").Uint())}
	switch checksum.get("type").Enum() {
	case checksumNone:
	case checksumCRC32:
		chunks.table = crc32.IEEETable
	case checksumCRC32C:
		chunks.table = crc32.MakeTable(crc32.Castagnoli)
	default:
		return chunking{}, errBadPacket
	}
	if chunks.size == 0 {
		return chunking{}, errBadPacket
	}
	return chunks, nil
}

func (c chunking) sumBytes(dataBytes int64) int64 {
	if c.table == nil {
		return 0
	}
	return (dataBytes + c.size - 1) / c.size * crcBytes
}

func (c chunking) check(data, sums []byte) error {
	if c.table == nil {
		return nil
	}
	for chunk := range slices.Chunk(data, int(c.size)) {
		if crc32.Checksum(chunk, c.table) != binary.BigEndian.Uint32(sums) {
			return errBadChecksum
		}
		sums = sums[crcBytes:]
	}
	return nil
}
