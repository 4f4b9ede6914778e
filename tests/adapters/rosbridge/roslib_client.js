// Drives the adapter with roslib, and prints what it saw as JSON.
import { Ros, Service, Topic } from "roslib";

const ros = new Ros();
await new Promise((connected) => {
  ros.on("connection", connected);
  ros.connect(process.argv[2]);
});

const call = (name, request) =>
  new Promise((done, failed) =>
    new Service({ ros, name, serviceType: "std_srvs/Trigger" }).callService(request, done, failed),
  );

function first(name, messageType, compression) {
  const topic = new Topic({ ros, name, messageType, compression });
  return new Promise((done) =>
    topic.subscribe((message) => {
      topic.unsubscribe();
      done(message);
    }),
  );
}

const seen = { topics: (await new Promise((done) => ros.getTopics(done))).topics };
const commands = { ros, name: "/robot/joint_commands", messageType: "sensor_msgs/JointState" };
new Topic(commands).publish({ name: ["hinge"], effort: [2] });
await call("/sim/step", { steps: 500 });
for (const compression of ["none", "png", "cbor"]) {
  const state = await first("/robot/joint_states", "sensor_msgs/JointState", compression);
  seen[compression] = state.velocity[0];
}
const goal = new Topic({ ros, name: "/goal", messageType: "geometry_msgs/PoseStamped", latch: true });
goal.publish({ header: { stamp: "now" }, pose: { position: { x: 1 } } });
seen.goal = await first("/goal", "geometry_msgs/PoseStamped", "png");
const details = await new Promise((done) => ros.getMessageDetails("sensor_msgs/Joy", done));
seen.joy = ros.decodeTypeDefs(details);
console.log(JSON.stringify(seen));
ros.close();
