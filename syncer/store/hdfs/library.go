package hdfs

import (
	"context"
	"net"
	"reflect"
	"unsafe"

	library "github.com/colinmarc/hdfs/v2"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// This file has all that is taken from the library and is not exported by it. Its own calls cannot tell whether
// a file is open for writing, set a time to the millisecond, rename without replacing, or join files.
// Neither the compiler nor the linker checks these, so a test pins the library's version.

// executor makes any call of the NameNode's protocol, with the library's authentication and failover.
type executor interface {
	Execute(method string, request, reply proto.Message) error
}

func executorOf(client *library.Client) executor {
	field := reflect.ValueOf(client).Elem().FieldByName("namenode")
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem().Interface().(executor)
}

type dialFunc func(ctx context.Context, network, address string) (net.Conn, error)

//go:linkname wrapDatanodeDial github.com/colinmarc/hdfs/v2.(*Client).wrapDatanodeDial
func wrapDatanodeDial(client *library.Client, dial dialFunc, token unsafe.Pointer) (dialFunc, error)

// securedDial adds the SASL handshake, if the cluster's DataNodes want one. The token is a block's.
func securedDial(client *library.Client, dial dialFunc, token message) (dialFunc, error) {
	return wrapDatanodeDial(client, dial, reflect.ValueOf(token.Interface()).UnsafePointer())
}

// message is one of Hadoop's protocol buffers. The library registers their types, and exports only that of a status.
// Messages and fields have the names of Hadoop's .proto files.
type message struct{ protoreflect.Message }

func newMessage(name protoreflect.FullName) message {
	messageType, err := protoregistry.GlobalTypes.FindMessageByName("hadoop.hdfs." + name)
	if err != nil {
		panic(err) // the names are constants
	}
	return message{messageType.New()}
}

func (m message) field(name protoreflect.Name) protoreflect.FieldDescriptor {
	return m.Descriptor().Fields().ByName(name)
}

func (m message) has(name protoreflect.Name) bool               { return m.Has(m.field(name)) }
func (m message) get(name protoreflect.Name) protoreflect.Value { return m.Get(m.field(name)) }
func (m message) child(name protoreflect.Name) message          { return message{m.get(name).Message()} }

func (m message) children(name protoreflect.Name) []message {
	list := m.get(name).List()
	children := make([]message, list.Len())
	for i := range children {
		children[i] = message{list.Get(i).Message()}
	}
	return children
}

func (m message) with(name protoreflect.Name, value protoreflect.Value) message {
	m.Set(m.field(name), value)
	return m
}

func (m message) withText(name protoreflect.Name, text string) message {
	return m.with(name, protoreflect.ValueOfString(text))
}

func (m message) withTexts(name protoreflect.Name, texts []string) message {
	list := m.Mutable(m.field(name)).List()
	for _, text := range texts {
		list.Append(protoreflect.ValueOfString(text))
	}
	return m
}

// withNumber is for a uint64, which Hadoop reads as signed.
func (m message) withNumber(name protoreflect.Name, number int64) message {
	return m.with(name, protoreflect.ValueOfUint64(uint64(number)))
}

func (m message) withFlag(name protoreflect.Name, flag bool) message {
	return m.with(name, protoreflect.ValueOfBool(flag))
}

func (m message) withChild(name protoreflect.Name, child message) message {
	return m.with(name, protoreflect.ValueOfMessage(child.Message))
}
