"""What `ros2 param` does, for a node on a loopback network."""

from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter


def _call(network, service_type, name, **request):
    service = network.node.create_client(service_type, name)
    network.wait(service.service_is_ready, name)
    for _ in range(30):  # a reply is lost if the server has not discovered this client yet
        reply = service.call_async(service_type.Request(**request))
        if network.spin(1, reply.done):
            break
    network.node.destroy_client(service)
    return reply.result()


def set_parameter(network, node, name, value):
    parameter = Parameter(name, value=value).to_parameter_msg()
    return _call(network, SetParameters, f"{node}/set_parameters", parameters=[parameter]).results[0]


def describe_parameters(network, node, names):
    return _call(network, DescribeParameters, f"{node}/describe_parameters", names=names).descriptors
