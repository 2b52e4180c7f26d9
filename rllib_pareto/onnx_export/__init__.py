"""One policy as an ONNX file. The networks are the modules that act.

What numpy or compiled code does around them is restated here in torch, so that it can be traced.
"""
