// Runs one of Hadoop's tools for each line of stdin, so that they share a JVM. A line is
// a JSON array of the tool's class and its arguments, and the answer a line of JSON too.
var System = java.lang.System;
var lines = new java.io.BufferedReader(new java.io.InputStreamReader(System.in, "UTF-8"));
var answers = System.out;

function run(tool, args) {
  var conf = new org.apache.hadoop.hdfs.HdfsConfiguration();
  if (tool == "format") {
    org.apache.hadoop.hdfs.server.namenode.NameNode.format(conf);
    return 0;
  }
  var Tool = Java.type(tool);
  var instance = /KeyShell$/.test(tool) ? new Tool() : new Tool(conf);
  return org.apache.hadoop.util.ToolRunner.run(conf, instance, Java.to(args, "java.lang.String[]"));
}

for (var line = lines.readLine(); line != null; line = lines.readLine()) {
  var words = JSON.parse(line);
  var output = new java.io.ByteArrayOutputStream();
  var stream = new java.io.PrintStream(output, true, "UTF-8");
  System.setOut(stream);
  System.setErr(stream);
  var code = 1;
  try {
    code = run(words[0], words.slice(1));
  } catch (thrown) {
    stream.println(String(thrown));
  }
  answers.println(JSON.stringify({code: code, output: output.toString("UTF-8")}));
}
