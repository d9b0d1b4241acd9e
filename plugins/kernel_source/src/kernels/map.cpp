// Each item takes a packet of neighbouring elements: several where one access can, and otherwise
// one.
#include "kernels/map.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <graft/kernel_source/generate.hpp>

#include "language/arithmetic.hpp"

namespace graft::kernel_source {
namespace {

// Below this a launch is all latency, and not worth a second program.
constexpr std::int64_t kLeastToPack = 65536;

std::string output_name(std::size_t output) { return fmt::format("output{}", output); }

std::size_t packet_alignment(DType dtype, std::int64_t lanes) {
  return std::min<std::size_t>(kWidestAccess, lanes * size_of(dtype));
}

using Buffers = std::map<std::string, View>;

/// Whether each packet of this buffer is one aligned run, or one element repeated.
bool packs(const Space& space, const std::string& stream, const View& view, std::int64_t lanes) {
  const std::int64_t step = space.axes[0].step(stream);
  if (step == 0) return true;
  return step == 1 && view.alignment >= packet_alignment(view.dtype, lanes) &&
         std::all_of(space.axes.begin() + 1, space.axes.end(),
                     [&](const Axis& axis) { return axis.step(stream) % lanes == 0; });
}

/// Four floats or eight halves make the widest access. More lanes would cost too many registers.
std::int64_t lanes_for(const Space& space, const Buffers& buffers) {
  const bool all_narrow = std::ranges::all_of(
      buffers, [](const auto& buffer) { return size_of(buffer.second.dtype) <= 2; });
  for (std::int64_t lanes = all_narrow ? 8 : 4; lanes >= 4 && space.size() >= kLeastToPack;
       lanes /= 2) {
    const bool all_pack = std::ranges::all_of(buffers, [&](const auto& buffer) {
      return packs(space, buffer.first, buffer.second, lanes);
    });
    if (all_pack && (space.axes.size() == 1 || space.axes[0].extent % lanes == 0)) return lanes;
  }
  return 1;
}

/// The statements of one item.
class Packets {
 public:
  Packets(KernelWriter& writer, std::int64_t lanes, Axis inner)
      : writer_(writer), lanes_(lanes), inner_(std::move(inner)) {}

  void load(const std::string& name, const View& view) {
    writer_.reads(name, view);
    declare_packet(name, view.dtype, repeats(name) ? 1 : lanes_);
    before_ += fmt::format(
        "  const {0}_Packet {0}_packet = *(GLOBAL const {0}_Packet*)({0} + at.{0});\n", name);
  }

  void compute(const MapProgram& program) {
    each_lane_ += program_text(writer_, program, [&](const std::string& stream) {
      if (is_input(stream)) {
        return fmt::format("{}_packet.lanes[{}]", stream, repeats(stream) ? "0" : "lane");
      }
      writer_.number(stream + "_step", inner_.step(stream));
      return fmt::format("at.{0} + lane * {0}_step", stream);
    });
  }

  void store(const std::string& name, const View& view, const std::string& value) {
    writer_.writes(name, view);
    declare_packet(name, view.dtype, lanes_);
    before_ += fmt::format("  {0}_Packet {0}_packet;\n", name);
    each_lane_ += fmt::format("    {}_packet.lanes[lane] = {};\n", name, value);
    after_ += fmt::format("  *(GLOBAL {0}_Packet*)({0} + at.{0}) = {0}_packet;\n", name);
  }

  std::string text() const {
    return fmt::format("{}  UNROLL for (int lane = 0; lane < {}; ++lane) {{\n{}  }}\n{}", before_,
                       lanes_, each_lane_, after_);
  }

 private:
  bool repeats(const std::string& stream) const { return lanes_ > 1 && inner_.step(stream) == 0; }

  void declare_packet(const std::string& name, DType dtype, std::int64_t lanes) {
    writer_.declare(fmt::format("typedef struct ALIGNED({}) {{ {} lanes[{}]; }} {}_Packet;\n",
                                packet_alignment(dtype, lanes), type_of(dtype), lanes, name));
  }

  KernelWriter& writer_;
  std::int64_t lanes_;
  Axis inner_;
  std::string before_, each_lane_, after_;
};

/// Covers the whole packets of the space's first axis.
void launch_packets(Planner& planner, const Expression& expression,
                    const std::vector<View>& outputs, const Streams& streams, Space space,
                    std::int64_t lanes) {
  KernelWriter writer(planner, "map");
  Packets packets(writer, lanes, space.axes[0]);
  for (std::size_t i = 0; i < expression.inputs.size(); ++i) {
    packets.load(input_name(i), expression.inputs[i]);
  }
  packets.compute(expression.program);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    packets.store(output_name(i), outputs[i], output_text(expression.program, i));
  }
  space.axes[0].extent /= lanes;
  for (auto& [stream, step] : space.axes[0].steps) {
    step *= lanes;
  }
  writer.launch_each(space, names_of(streams), packets.text());
}

}  // namespace

void plan_map(Planner& planner, const Expression& expression, const std::vector<View>& outputs) {
  Streams streams = expression.streams(outputs[0].shape);
  Buffers buffers;
  for (std::size_t i = 0; i < expression.inputs.size(); ++i) {
    buffers[input_name(i)] = expression.inputs[i];
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    buffers[output_name(i)] = outputs[i];
    streams[output_name(i)] = outputs[i].strides;
  }
  Space space = Space::of(outputs[0].shape, streams).arranged_for(output_name(0));
  const std::int64_t lanes = lanes_for(space, buffers);
  launch_packets(planner, expression, outputs, streams, space, lanes);

  Axis& tail = space.axes[0];
  if (tail.extent % lanes == 0) return;
  for (const auto& [stream, step] : tail.steps) {
    space.origin[stream] = tail.extent / lanes * lanes * step;
  }
  tail.extent %= lanes;
  launch_packets(planner, expression, outputs, streams, space, 1);
}

void plan_zeros(Planner& planner, const View& output) {
  MapBuilder builder;
  builder.output(builder.cast(builder.constant(DType::boolean, 0), output.dtype));
  plan_map(planner, {builder.program(), {}}, {output});
}

Plan generate(const Problem<Map>& problem, const Target& target) {
  Planner planner{target};
  const std::vector<View> views = views_of(problem.operands);
  const auto outputs = views.begin() + problem.params.input_count;
  plan_map(planner, {problem.params, {views.begin(), outputs}}, {outputs, views.end()});
  return planner.plan;
}

Plan generate_zeros(std::span<const Operand> operands, std::size_t operand, const Target& target) {
  Planner planner{target};
  plan_zeros(planner, views_of(operands)[operand]);
  return planner.plan;
}

}  // namespace graft::kernel_source
